# A product of two spins drives a hopping, and each spin a moment too. The field is negative.
lattice: {type: chain, size: [3], boundary: [0.7]}
bosons: {s: {type: ising, field: -0.9}}
operators:
  link: [{offset: [1]}]
  dressed: s * s[1] * link
  moment: s * Sx
model:
  type: hubbard
  U: 2
  mu: 0.4
  terms:
    - -0.5 * dressed
    - 0.8 * moment
    - 0.3 * s * s[1] * s[2]
time: {beta: 1.5, dtau: 0.1}
measure: {operators: [dressed, moment]}
