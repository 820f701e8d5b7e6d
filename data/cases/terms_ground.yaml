# Exchange between neighbours, with two holes.
lattice: {type: chain, size: [4], boundary: [open]}
model:
  type: hubbard
  particles: 2
  terms:
    - 2 * n(up) * n(down)
    - 0.8 * (Sx * Sx[1] + Sy * Sy[1] + Sz * Sz[1] - n * n[1] / 4)
time: {theta: 5, dtau: 0.1}
measure: {groups: []}
