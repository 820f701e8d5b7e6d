#pragma once

#include "core/lattice/crystal.hpp"

namespace dqmc {

// A rotation or reflection of a periodic crystal: the orbital a of the cell x goes to the orbital
// orbitals[a] of the cell M x + shifts[a].
struct PointOperation {
  std::array<Offset, 3> columns;  // of M
  std::vector<int> orbitals;
  std::vector<Offset> shifts;

  // M x + shift, wrapped round.
  [[nodiscard]] int cell_after(Grid grid, int cell, Offset shift = {}) const;
  [[nodiscard]] int site_after(Grid grid, int site) const;
};

// Those that the positions of the orbitals and the shape of the torus allow, but for the identity.
// Whether they keep a Hamiltonian is another question. There are none with an edge, a twist or a
// magnetic field, which a mirror reverses and whose gauge a rotation changes.
std::vector<PointOperation> point_operations(const Crystal& crystal);

}  // namespace dqmc
