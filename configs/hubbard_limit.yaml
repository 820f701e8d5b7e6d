# A benchmark of LeBlanc et al., Phys. Rev. X 5, 041041; see docs/methods.md.
# `dqmc analyze hubbard_limit --extrapolate` takes dtau to 0.
lattice: {type: square}
model: {type: hubbard, U: 2, density: 0.875}
time: {beta: 2}
measure: {groups: []}
run: {walkers: 16, warmup: 200, sweeps: 400}
scan:
  lattice.size: [8, 10]
  time.dtau: [0.2, 0.125, 0.0625]
