# What a quantum gas microscope sees of the Hubbard model; see docs/tutorial_atoms.md.
lattice: {type: square, size: 6}
operators:
  hole: (1 - n(up)) * (1 - n(down))
  moment: 4 * Sz^2
  neighbours: 4/3 * (Sx * Sx[1, 0] + Sy * Sy[1, 0] + Sz * Sz[1, 0])
  diagonal: 4/3 * (Sx[1, 0] * Sx[0, 1] + Sy[1, 0] * Sy[0, 1] + Sz[1, 0] * Sz[0, 1])
  polaron: hole * diagonal
model: {type: hubbard, U: 8}
time: {temperature: 0.54}
measure:
  groups: [density]
  means: [hole, moment, neighbours, diagonal, polaron]
  snapshots: true
run: {target_error: {neighbours_mean: 0.002}}
scan:
  model.mu: [-6, -5, -4, -3, -2, 0]
