# A bond table from a file: a periodic honeycomb lattice of 3 × 3 cells. K < 0 favours zero flux.
lattice:
  ndim: 18
  nfam: 3
  lfam: 9
  l_bonds: {file: ../data/tables/honeycomb_3x3_bonds.txt}
  plaquettes: {file: ../data/tables/honeycomb_3x3_plaquettes.txt}
model: {type: u1_gauge, flavors: 4, J: 1.0, K: -0.5}
time: {beta: 3, dtau: 0.1}
