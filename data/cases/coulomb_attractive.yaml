lattice: {type: chain, size: [4]}
model: {type: hubbard, U: -2, mu: -0.4, long_range: -0.8 * exp(-r / 2)}
time: {beta: 2, dtau: 0.1}
