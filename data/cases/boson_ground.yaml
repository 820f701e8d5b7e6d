lattice: {type: chain, size: [3], boundary: [open]}
bosons: {s: {type: ising, field: 1.2}}
operators:
  locked: s * (n - 1)
  bond: s * s[1]
model:
  type: hubbard
  U: 1
  particles: [1, 1]
  terms:
    - -0.5 * bond
    - -0.8 * locked
time: {theta: 5, window: 1, dtau: 0.1}
measure: {operators: [locked, bond]}
