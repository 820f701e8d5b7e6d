# The Holstein model by hybrid Monte Carlo with pseudofermions, whose cost grows slowly with the size.
# That sampler has no bridge, so with a Hubbard U it warns of heavy tails; see docs/methods.md.
lattice: {type: honeycomb, size: 3}
model: {type: holstein, omega: 1, g: 1}
time: {beta: 4, dtau: 0.1}
sampler: {type: hmc}
