# Fermions that hop only through Ising spins on the bonds, with no constraint.
parameters: {g: 0.5, K: 0}
lattice: {type: square, size: 8}
bosons:
  sx: {type: ising, field: g}
  sy: {type: ising, field: g}
operators:
  along_x: [{offset: [1, 0]}]
  along_y: [{offset: [0, 1]}]
  plaquette: sx * sy[1, 0] * sx[0, 1] * sy
model:
  type: hubbard
  t: 0
  terms:
    - -sx * along_x - sy * along_y
    - K * plaquette
time: {beta: 8, dtau: 0.1}
measure: {groups: [spin, density, pair], means: [plaquette]}
