lattice: {type: chain, size: 4}
model:
  type: hubbard
  U: 2
  interactions:
    - {square: "Sx - Sx[1]", strength: -0.2}
    - {square: "Sy - Sy[1]", strength: -0.2}
    - {square: "Sz - Sz[1]", strength: -0.2}
time: {beta: 0.5, dtau: 0.125}
measure: {groups: []}
run: {walkers: 2, warmup: 3, sweeps: 3, parity: false}
