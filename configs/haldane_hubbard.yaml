# The honeycomb lattice with a phase of pi/2 on second neighbours, and a staggered energy.
lattice:
  type: custom
  size: [6, 6]
  vectors: [[1, 0], [0.5, 0.8660254037844386]]
  orbitals:
    - {name: A, position: [0, 0], energy: 0.2}
    - {name: B, position: [0.5, 0.28867513459481287], energy: -0.2}
  hoppings:
    - {from: A, to: B}
    - {from: A, to: B, offset: [-1, 0]}
    - {from: A, to: B, offset: [0, -1]}
    - {from: A, to: A, offset: [1, 0], amplitude: [0, 1], scale: t2}
    - {from: A, to: A, offset: [-1, 1], amplitude: [0, 1], scale: t2}
    - {from: A, to: A, offset: [0, -1], amplitude: [0, 1], scale: t2}
    - {from: B, to: B, offset: [1, 0], amplitude: [0, -1], scale: t2}
    - {from: B, to: B, offset: [-1, 1], amplitude: [0, -1], scale: t2}
    - {from: B, to: B, offset: [0, -1], amplitude: [0, -1], scale: t2}
model: {type: hubbard, t2: 0.2, U: 3}
time: {beta: 4, dtau: 0.1}
