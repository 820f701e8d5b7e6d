# Short seeded runs, whose means are in pinned_chains.h5. Each has the keys of `shared` too.
shared:
  time: {beta: 1, dtau: 0.125}
  stabilization: {interval: 3}
  solver: {tolerance: 1.0e-12, force_tolerance: 1.0e-12, precision: double}
  measure: {time_displaced: true, bridge: false, wrap_open: true, symmetrize: false}
  run: {walkers: 3, warmup: 3, sweeps: 3, seed: 12}
chains:
  local_half_filled:
    lattice: {type: square, size: 4}
    model: {type: hubbard, U: 6}
  local_equal_time:
    lattice: {type: square, size: [3, 4], boundary: [open, antiperiodic]}
    model: {type: hubbard, U: 4, mu: -0.7, t2: 0.3}
    measure: {every: 2, bridge: false, wrap_open: true, symmetrize: false}
    stabilization: {}
  local_twisted:
    lattice: {type: honeycomb, size: [3, 2], boundary: [0.7, periodic]}
    model: {type: hubbard, U: 6, mu: 0.8, t2: 0.2}
  local_attractive:
    lattice: {type: square, size: [3, 2], boundary: [0.4, 1.1]}
    model: {type: hubbard, U: -4, mu: 0.5, kinetic: exact}
  local_tuned:
    lattice: {type: cubic, size: 2}
    model: {type: hubbard, U: -3, density: 0.8}
    run: {walkers: 3, warmup: 20, sweeps: 3, seed: 12}
  local_table:
    lattice: {ndim: 6, l_bonds: [1, 2, 2, 3, 3, 4, 4, 1, 4, 5, 5, 6]}
    model: {type: hubbard, U: 5, mu: 0.3}
  hmc_repulsive:
    lattice: {type: square, size: [4, 2], boundary: [0.7, open]}
    model: {type: hubbard, U: 2}
    sampler: {type: hmc}
  hmc_attractive:
    lattice: {type: kagome, size: [2, 1]}
    model: {type: hubbard, U: -2, mu: 0.4, kinetic: exact}
    sampler: {type: hmc, move_weight: pseudofermion}
  hmc_stochastic:
    lattice: {type: square, size: [4, 2], boundary: [0.7, 1.9]}
    model: {type: hubbard, U: 2}
    sampler: {type: hmc}
    measure: {time_displaced: true, estimator: stochastic}
  gauge:
    lattice: {type: square, size: 4}
    model: {type: u1_gauge, J: 2.5, K: 0.5, flavors: 4}
    sampler: {type: hmc}
  gauge_open:
    lattice: {type: square, size: [3, 2], boundary: open}
    model: {type: u1_gauge, J: 1.25, K: 0, compact: false, t: 0.9}
    sampler: {hasenbusch_mass: 0.7}
  gauge_table:
    lattice: {ndim: 4, l_bonds: [1, 2, 3, 4, 2, 3, 1, 4], plaquettes: [[1, 2, 3, 4]]}
    model: {type: u1_gauge, J: 2, K: -1}
    sampler: {type: hmc}
  gauge_stochastic:
    lattice: {type: square, size: [4, 2]}
    model: {type: u1_gauge, J: 2, K: 1}
    sampler: {move_weight: pseudofermion}
    measure: {estimator: stochastic, groups: [green, spin, density, pair, bond, flux]}
  exact_gauge:
    lattice: {type: square, size: [4, 2]}
    model: {type: u1_gauge, J: 2.5, K: 0.5}
  phonons_holstein:
    lattice: {type: square, size: [3, 2]}
    model: {type: holstein, omega: 1, g: 0.8, mu: 0.3}
  phonons_ssh_hmc:
    lattice: {type: chain, size: 4}
    model: {type: ssh, omega: 1.5, g: 0.4, mu: 0.3}
    sampler: {type: hmc}
  phonons_ssh_hubbard:
    lattice: {type: chain, size: 4, boundary: 0.7}
    model: {type: ssh, omega: 1.5, g: 0.4, U: 4, mu: 0.5}
  ground_polarized:
    lattice: {type: chain, size: 5, boundary: 0.9}
    model: {type: hubbard, U: 4, particles: [3, 1], trial: hoppings}
    time: &projection {theta: 0.5, window: 0.5, dtau: 0.125}
  ground_open_shell:
    lattice: {type: square, size: [4, 2]}
    model: {type: hubbard, U: -4, particles: 6}
    time: *projection
  general_t_v:
    lattice: {type: honeycomb, size: 2, boundary: [0.7, periodic]}
    model: {type: t_v, V: 1.5, mu: 0.3}
  general_extended:
    lattice: {type: square, size: [4, 2]}
    model: {type: hubbard, U: 4, V: 0.5}
  general_squared_hoppings:
    lattice: {type: chain, size: 4}
    model:
      type: hubbard
      flavors: 4
      U: 1
      interactions:
        - {square: [{offset: [1]}], strength: -0.2}
        - {square: [{offset: [1], amplitude: [0, 1]}], strength: -0.2}
  general_spin_orbit:
    lattice: {type: chain, size: 4, boundary: 0.5}
    model:
      type: hubbard
      U: 3
      mu: -0.5
      h: 0.7
      fields: [{operator: [{offset: [1], spin: y, phase: 1.2}], strength: 0.4}]
      interactions: [{square: [{spin: x}, {at: [1], spin: x}], strength: -0.1}]
  general_su3:
    lattice: {type: chain, size: 3}
    model: {type: hubbard, flavors: 3, U: 2.5, mu: -0.6}
  entropy_swaps:
    lattice: {type: chain, size: 4, boundary: 0.7}
    model: {type: hubbard, U: 4, mu: 0.5}
    measure: {symmetrize: false, bridge: false, thermodynamics: true, regions: {one: [1], two: [1, 3]}}
  # These have the bridge, as a run has by default. A new bridge changes them, and no others.
  bridge_hubbard:
    lattice: {type: honeycomb, size: [3, 2], boundary: [0.7, periodic]}
    model: {type: hubbard, U: 6, mu: 0.8, t2: 0.2}
    measure: {symmetrize: false}
    stabilization: {}
  bridge_gauge:
    lattice: {type: square, size: [4, 2]}
    model: {type: u1_gauge, J: 2.5, K: 0.5}
    measure: {symmetrize: false}
  bridge_ground:
    lattice: {type: chain, size: 6}
    model: {type: hubbard, U: 4}
    time: *projection
    measure: {symmetrize: false, time_displaced: true}
  bridge_phonons:
    lattice: {type: chain, size: 4}
    model: {type: holstein, omega: 1.5, g: 0.8, U: 3, mu: 0.4}
    measure: {symmetrize: false, time_displaced: true}
  bridge_general:
    lattice: {type: chain, size: 4, boundary: 0.5}
    model:
      type: hubbard
      flavors: 3
      U: -1
      V: 0.4
      mu: 0.3
      interactions: [{square: [{offset: [1]}], strength: -0.1}]
    measure: {symmetrize: false, time_displaced: true}
  bridge_entropy:
    lattice: {type: chain, size: 5, boundary: 0.7}
    model: {type: hubbard, U: 4, mu: 0.5}
    measure: {symmetrize: false, regions: {by_minors: [1, 3], by_swaps: [1, 2, 3, 4]}}
