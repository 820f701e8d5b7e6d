# The half-filled repulsive model, as in the benchmarks of docs/speed.md.
lattice: {type: square, size: [16, 16]}
model: {type: hubbard, U: 4, mu: 0}
time: {beta: 8, dtau: 0.1}
