# Atoms on springs, whose distances change the hoppings between them.
parameters: {k: 1, g: 0.4}
lattice: {type: square, size: 6}
bosons:
  X: {type: scalar}
  Y: {type: scalar}
operators:
  along_x: [{offset: [1, 0]}]
  along_y: [{offset: [0, 1]}]
  stretch: X[1, 0] - X
model:
  type: hubbard
  terms:
    - k/2 * stretch^2 + k/2 * (Y[0, 1] - Y)^2
    - g * stretch * along_x + g * (Y[0, 1] - Y) * along_y
time: {beta: 6, dtau: 0.1}
measure: {operators: [stretch]}
