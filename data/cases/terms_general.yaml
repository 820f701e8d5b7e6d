# Complex, with mixed spins, on up to three sites, and Hermitian only as a sum.
lattice: {type: chain, size: [3], boundary: [0.7]}
model:
  type: hubbard
  U: 1.5
  mu: 0.4
  terms:
    - 0.7 + (0.2 + 0.1 * I) * cd(up) * c(down)[1]
    - (0.2 - 0.1 * I) * cd(down) * c(up)[-1]
    - 0.3 * (Sx * Sy[1] - Sy * Sx[1])
    - {term: "0.25 * I * cd(up) * c(up)[1] * n(down) + h.c.", cells: [[2]]}
    - {term: "0.3 * n * (cd(up)[1] * c(up)[2] + cd(down)[1] * c(down)[2]) + h.c.", cells: [[0]]}
  interactions: [{square: [{}], shift: 0.5, strength: 0.3, cells: [[1]]}]
time: {beta: 1, dtau: 0.1}
measure: {groups: [], thermodynamics: true}
