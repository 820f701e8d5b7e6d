# G(k, tau) of the half-filled repulsive model, for its spectrum; see docs/tutorial_hubbard.md.
lattice: {type: square, size: [16, 16]}
model: {type: hubbard, U: 4, mu: 0}
time: {beta: 8, dtau: 0.1}
measure: {time_displaced: true, groups: [green]}
run: {target_error: {double_occupancy: 0.05%}, bins: 128, derived_bins: false}
