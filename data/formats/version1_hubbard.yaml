lattice: {type: honeycomb, size: [2, 2], boundary: [0.5, periodic]}
model: {type: hubbard, U: 6, mu: 0.5}
time: {beta: 1, dtau: 0.25}
measure: {time_displaced: true}
run: {walkers: 2, warmup: 3, sweeps: 3}
