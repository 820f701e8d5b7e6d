# The correlation ratio of the spins against J, for three sizes. It needs a GPU.
lattice: {type: square}
model: {type: u1_gauge, flavors: 2, J: 1, K: 1}
time: {dtau: 0.1}
measure: {time_displaced: false, groups: [spin]}
run: {walkers: 64, warmup: 200, sweeps: 200}
scan:
  - {lattice.size: [4, 8, 12], time.beta: [8, 16, 24]}
  - {model.J: [1, 1.5, 2, 3, 4]}
