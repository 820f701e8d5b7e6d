# The Hubbard model at a doping of 1/8, on a cylinder. docs/tutorial_stripes.md explains it.
lattice: {type: square, size: [16, 4], boundary: [open, periodic]}
model: {type: hubbard, U: 8, particles: [28, 28]}
time: {temperature: 0}
sampler: {type: constrained_path}
