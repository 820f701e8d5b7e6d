# A CuO2 plane in the hole picture, in eV: t_pd = t, t_pp = t2, and a charge-transfer energy of 3.24.
# The interaction is U (n_up - 1/2)(n_down - 1/2), so each energy includes U/2.
lattice:
  type: custom
  size: [4, 4]
  vectors: [[1, 0], [0, 1]]
  orbitals:
    - {name: d, position: [0, 0], U: 8.5, energy: 4.25}
    - {name: px, position: [0.5, 0], U: 4.1, energy: 5.29}
    - {name: py, position: [0, 0.5], U: 4.1, energy: 5.29}
  hoppings:
    - {from: d, to: px, amplitude: 1}
    - {from: d, to: px, offset: [-1, 0], amplitude: -1}
    - {from: d, to: py, amplitude: -1}
    - {from: d, to: py, offset: [0, -1], amplitude: 1}
    - {from: px, to: py, amplitude: -1, scale: t2}
    - {from: px, to: py, offset: [1, 0], amplitude: 1, scale: t2}
    - {from: px, to: py, offset: [0, -1], amplitude: 1, scale: t2}
    - {from: px, to: py, offset: [1, -1], amplitude: -1, scale: t2}
model: {type: hubbard, t: 1.13, t2: 0.49, mu: 0}
time: {beta: 4, dtau: 0.1}
