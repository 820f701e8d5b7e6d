# The resistivity and the self-energy of the doped Hubbard model; see docs/tutorial_transport.md.
lattice: {type: square, size: 8}
model: {type: hubbard, U: 6}
time: {dtau: 0.05}
measure: {transport: charge, groups: [green]}
run: {target_error: {diamagnetic_xx: 0.3%}}
scan:
  model.density: [1, 0.8]
  time.beta: [0.5, 1, 1.5, 2]
