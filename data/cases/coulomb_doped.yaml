# Three flavours away from half filling, beside a square that does not commute with the densities.
lattice: {type: chain, size: [3], boundary: [open]}
model:
  type: hubbard
  flavors: 3
  U: 2
  mu: -0.8
  long_range: 1.2 / r
  interactions: [{square: [{offset: [1]}], strength: -0.15}]
time: {beta: 1.5, dtau: 0.1}
