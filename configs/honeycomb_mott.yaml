# The Mott transition of the honeycomb Hubbard model; see docs/tutorial_mott.md.
parameters: {L: 6}
lattice: {type: honeycomb, size: [L, L]}
model: {type: hubbard, U: 4}
time: {theta: L / 2 + 1, window: 10, dtau: 0.1}
sampler: {decouple_U: density}
measure: {groups: [spin]}
scan:
  parameters.L: [6, 9, 12]
  model.U: [3.5, 3.9, 4.3, 4.7]
