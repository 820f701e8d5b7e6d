# Two bands, and an antiferromagnetic order parameter (X, Y, Z) that scatters between them.
parameters: {r: 1, c: 2, u: 1, lambda: 1}
lattice:
  type: custom
  size: [4, 4]
  vectors: [[1, 0], [0, 1]]
  orbitals: [{name: a, position: [0, 0], energy: -0.5}, {name: b, position: [0, 0], energy: 0.5}]
  hoppings:
    - {from: a, to: a, offset: [1, 0], amplitude: 1}
    - {from: a, to: a, offset: [0, 1], amplitude: 0.5}
    - {from: b, to: b, offset: [1, 0], amplitude: -0.5}
    - {from: b, to: b, offset: [0, 1], amplitude: -1}
bosons:
  X: {type: scalar, mass: 1 / c^2}
  Y: {type: scalar, mass: 1 / c^2}
  Z: {type: scalar, mass: 1 / c^2}
operators:
  mix_x: [{from: a, to: b, spin: x}]
  mix_y: [{from: a, to: b, spin: y}]
  mix_z: [{from: a, to: b, spin: z}]
  length: X^2 + Y^2 + Z^2
model:
  type: hubbard
  terms:
    - lambda * (X * mix_x + Y * mix_y + Z * mix_z)
    - r/2 * length + u/4 * length^2
    - ((X[1, 0] - X)^2 + (Y[1, 0] - Y)^2 + (Z[1, 0] - Z)^2) / 2
    - ((X[0, 1] - X)^2 + (Y[0, 1] - Y)^2 + (Z[0, 1] - Z)^2) / 2
time: {beta: 4, dtau: 0.1}
measure: {groups: [], totals: {order: {operator: Z}}}
