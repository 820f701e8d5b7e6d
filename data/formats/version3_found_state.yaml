lattice: {type: chain, size: 4, boundary: open}
model: {type: hubbard, U: 4, particles: 4, interactions: [{square: [{spin: z}, {spin: z, at: [1]}], strength: -0.2}]}
time: {theta: 1, window: 0.5, dtau: 0.25}
run: {walkers: 2, warmup: 3, sweeps: 3}
