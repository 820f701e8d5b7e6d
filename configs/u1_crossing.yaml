# The spins' correlation ratio against J; sizes 4 and 8 cross between 4 and 5. It needs a GPU.
lattice: {type: square}
model: {type: u1_gauge, flavors: 2, J: 1, K: 1}
time: {dtau: 0.1}
measure: {time_displaced: false, groups: [spin]}
run: {walkers: 64, warmup: 200, sweeps: 200}
scan:
  - {lattice.size: [4, 8, 12], time.beta: [4, 8, 12]}
  - {model.J: [3, 3.5, 4, 4.5, 5]}
