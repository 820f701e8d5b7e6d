# The spins' correlation ratio against J; see docs/tutorial_gauge.md.
lattice: {type: square}
model: {type: u1_gauge, flavors: 2, J: 2, K: 1}
time: {dtau: 0.1}
measure: {time_displaced: false, groups: [spin]}
run: {walkers: 28, sweeps: 80}
scan:
  - {lattice.size: [6, 8, 10, 12], time.beta: [6, 8, 10, 12]}
  - {model.J: [1.9, 2.3, 2.7, 3.1]}
