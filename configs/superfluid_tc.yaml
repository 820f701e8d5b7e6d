# The superfluid's critical temperature, from its stiffness; see docs/tutorial_superfluid.md.
lattice: {type: square}
model: {type: hubbard, U: -5, density: 0.5}
time: {dtau: 0.1}
measure: {time_displaced: true, groups: [current, pair]}
run: {target_error: {superfluid_stiffness: 0.006}}
scan:
  lattice.size: [8, 12]
  time.beta: [5, 6, 7, 8]
