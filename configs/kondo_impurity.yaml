# A spin at the end of a wire. The first term cuts site 0 off, and its U leaves one particle there.
parameters: {J: 2, U: 4}
lattice: {type: chain, size: 32, boundary: open}
model:
  type: hubbard
  terms:
    - {term: "cd(up) * c(up)[1] + cd(down) * c(down)[1] + h.c.", cells: [0]}
    - {term: U * (n(up) - 1/2) * (n(down) - 1/2), cells: [0]}
    - {term: "J * (Sx * Sx[1] + Sy * Sy[1] + Sz * Sz[1])", cells: [0]}
time: {temperature: 0.125}
measure: {site_resolved: [spin_zz]}
