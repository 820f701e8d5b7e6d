# Products on four sites, and a hopping that is typed as a term.
lattice: {type: chain, size: [5]}
model:
  type: t_v
  V: 1
  mu: 0.3
  terms:
    - -0.4 * cd * c[2] + h.c.
    - 0.5 * n * n[2]
    - (0.2 + 0.15 * I) * cd * cd[1] * c[2] * c[3] + h.c.
time: {beta: 1.5, dtau: 0.1}
measure: {groups: []}
