# The Holstein model cools into a charge-density wave; see docs/tutorial_holstein.md.
lattice: {type: square}
model: {type: holstein, omega: 1, g: 1}
time: {dtau: 0.1}
measure: {groups: [density]}
scan:
  lattice.size: [8, 12]
  time.beta: [5.2, 5.8, 6.4, 7]
