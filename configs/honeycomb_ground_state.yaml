# The ground state of the half-filled honeycomb Hubbard model, near its Mott transition.
parameters: {L: 6}
lattice: {type: honeycomb, size: [L, L]}
model: {type: hubbard, U: 3.7}
time: {temperature: 0, dtau: 0.1}
