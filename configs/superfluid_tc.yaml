# The superfluid's critical temperature, from its stiffness; see docs/tutorial_superfluid.md.
lattice: {type: square}
model: {type: hubbard, U: -5, density: 0.8}
time: {dtau: 0.1}
measure: {time_displaced: true, groups: [current, pair]}
run: {walkers: 16, warmup: 320, sweeps: 160}
scan:
  lattice.size: [6, 8]
  time.beta: [4, 5, 6, 7, 8]
