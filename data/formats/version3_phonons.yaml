lattice: {type: chain, size: 4}
model: {type: holstein, omega: 1, g: 0.7, U: 1}
time: {beta: 1, dtau: 0.25}
run: {walkers: 6, warmup: 3, sweeps: 3}
