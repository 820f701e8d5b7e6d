# Two half-filled orbitals with Kanamori's interaction. The program finds squares whose sign is 1.
parameters: {U: 4, J: 0.6}
lattice:
  type: custom
  size: [4, 4]
  vectors: [[1, 0], [0, 1]]
  orbitals: [{name: a, position: [0, 0]}, {name: b, position: [0, 0]}]
  hoppings:
    - {from: a, to: a, offset: [1, 0]}
    - {from: a, to: a, offset: [0, 1]}
    - {from: b, to: b, offset: [1, 0], amplitude: 0.5}
    - {from: b, to: b, offset: [0, 1], amplitude: 0.5}
operators:
  moment: Sz(a) + Sz(b)
model:
  type: hubbard
  U: U
  terms:
    - (U - 5 * J / 2) * (n(a) - 1) * (n(b) - 1)
    - -2 * J * (Sx(a) * Sx(b) + Sy(a) * Sy(b) + Sz(a) * Sz(b))
    - J * cd(a, up) * cd(a, down) * c(b, down) * c(b, up) + h.c.
time: {temperature: 0.25}
measure: {operators: [moment]}
