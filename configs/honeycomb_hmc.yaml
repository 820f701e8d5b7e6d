# The half-filled Hubbard model by hybrid Monte Carlo; docs/speed.md has its cost up to 4,608 sites.
# This sampler has no bridge, so it always warns of heavy tails here; see docs/methods.md.
lattice: {type: honeycomb, size: 4}
model: {type: hubbard, U: 3}
time: {beta: 8, dtau: 0.1}
sampler: {type: hmc}
