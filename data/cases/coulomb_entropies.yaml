lattice: {type: chain, size: [3], boundary: [open]}
model: {type: hubbard, U: 2, mu: -0.4, long_range: 1 / r}
time: {beta: 1.5, dtau: 0.1}
measure: {thermodynamics: true, regions: {left: [1, 2]}}
