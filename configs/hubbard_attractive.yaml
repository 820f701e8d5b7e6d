# A superfluid, with its stiffness and the other time-displaced observables.
lattice: {type: square, size: [8, 8]}
model: {type: hubbard, U: -4, mu: -0.5}
time: {beta: 8, dtau: 0.1}
measure: {time_displaced: true}
