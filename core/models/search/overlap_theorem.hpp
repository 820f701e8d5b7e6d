// Where no search is needed.
#pragma once

#include "core/models/decoupling.hpp"

namespace dqmc {

// The weight of any trial state is at most the product of the norms of the slices' product, in the
// space of each flavour's particles. A weight that is positive in every field grows as fast as
// that, unless the trial state lies in a subspace that all slices keep.
struct OverlapTheorem {
  // Of a Hamiltonian with the usual trial state, and its decoupling.
  OverlapTheorem(const Hamiltonian& hamiltonian, const Decoupling& decoupling, bool has_list);

  // Whether the ground state has numbers of particles whose sign is protected too. That is Cauchy
  // and Schwarz's inequality, E(a, b) ≥ [E(a, a) + E(b, b)]/2, for two flavours' numbers a and b.
  bool lowest_sector_is_protected;
  // Whether the usual trial state is sure to overlap the ground state.
  bool holds;
};

}  // namespace dqmc
