# A spin and two scalars in one cell, which share a coupling, a spring and a potential.
lattice:
  type: custom
  size: [1]
  boundary: [open]
  vectors: [[1]]
  orbitals: [{name: A, position: [0]}, {name: B, position: [0.5]}]
  hoppings: [{from: A, to: B}]
bosons:
  s: {type: ising, field: 0.7}
  X: {type: scalar, mass: 0.7}
  Y: {type: scalar, mass: 1.5}
operators:
  link: [{from: A, to: B}]
  all: s * X * link
  both: X * Y
  side: s * Y
model:
  type: t_v
  mu: 0.3
  terms:
    - 0.9 * X^2 + 0.8 * Y^2 + 0.5 * both
    - 0.5 * all
    - 0.4 * side
    - 0.6 * Y * n(A)
time: {beta: 2, dtau: 0.1}
measure: {operators: [all, both, side]}
