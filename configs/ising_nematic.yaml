# A metal whose hoppings follow Ising spins: longer along x where s = 1, and along y where s = -1.
parameters: {h: 3.3, xi: 0.2}
lattice: {type: square, size: 8}
bosons: {s: {type: ising, field: h}}
operators:
  along_x: [{offset: [1, 0]}]
  along_y: [{offset: [0, 1]}]
model:
  type: hubbard
  mu: -0.5
  terms:
    - -s * s[1, 0] - s * s[0, 1]
    - -xi * s * (along_x - along_y)
time: {beta: 8, dtau: 0.1}
measure: {totals: {nematic: {operator: s}}}
