# The spins' correlation ratio against J; see docs/tutorial_gauge.md.
lattice: {type: square}
model: {type: u1_gauge, flavors: 2, J: 2, K: 1}
time: {dtau: 0.1}
measure: {time_displaced: false, groups: [spin]}
scan:
  - {lattice.size: [6, 8, 10], time.beta: [6, 8, 10]}
  - {model.J: [2.1, 2.4, 2.7, 3.0]}
