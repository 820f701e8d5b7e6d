# The honeycomb lattice with Coulomb's law. Neighbours are 1/sqrt(3) apart, and repel with 0.4 U.
parameters: {U: 3.4}
lattice: {type: honeycomb, size: 6}
model: {type: hubbard, U: U, long_range: 0.4 * U / (sqrt(3) * r)}
time: {beta: 8, dtau: 0.1}
