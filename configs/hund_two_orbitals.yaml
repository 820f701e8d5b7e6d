# Two orbitals with Hund's coupling -J S^2, where S is the total spin of a cell.
parameters: {J: 0.3}
lattice:
  type: custom
  size: [6]
  vectors: [[1]]
  orbitals: [{name: a, position: [0]}, {name: b, position: [0]}]
  hoppings:
    - {from: a, to: a, offset: [1]}
    - {from: b, to: b, offset: [1], amplitude: 0.6}
model:
  type: hubbard
  U: 2
  terms:
    - 0.3 * (n(a) + n(b) - 2)^2
    - -J * ((Sx(a) + Sx(b))^2 + (Sy(a) + Sy(b))^2 + (Sz(a) + Sz(b))^2)
time: {beta: 2, dtau: 0.1}
