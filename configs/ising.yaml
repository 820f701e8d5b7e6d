# Spinless fermions order like an Ising model as they cool; see docs/fits.md.
lattice: {type: square}
operators: {n: [{}]}
model: {type: t_v, V: 2}
time: {ltrot: 10}
measure: {groups: [density], operators: [n]}
run: {target_error: {density_af: 0.5%}}
scan:
  lattice.size: [4, 6, 8, 10]
  time.beta: [0.8, 0.9, 1.0, 1.1, 1.2, 1.3]
