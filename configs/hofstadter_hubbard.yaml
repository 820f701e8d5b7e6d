# The half-filled Hubbard model with a quarter of a flux quantum in each square. The field leaves
# the sign at 1; see docs/lattices.md.
parameters: {L: 8}
lattice: {type: square, size: L}
model: {type: hubbard, U: 4, flux: L^2/4}
time: {temperature: 0.125}
