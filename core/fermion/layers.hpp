// The factors of one slice of time, B = Λ† ⋯ (R_k D_k R_k†) ⋯ (R_0 D_0 R_0†) Λ.
#pragma once

#include <vector>

#include "core/lattice/lattice.hpp"

namespace dqmc {

// x_i ← c x_i + s x_j, and x_j ← c x_j − conj(s) x_i.
struct Givens {
  double c = 1;
  Complex s{};
};

struct Rotation {
  Bond modes;
  std::vector<Givens> of_matrix;  // for each computed one
};

// A diagonal of factors between fixed rotations.
struct FieldLayer {
  // R†, as families of rotations that share no mode, the first applied first.
  std::vector<std::vector<Rotation>> rotations;
  // The modes in the order in which updates see them; empty for their own.
  std::vector<int> order;
  bool has_field = true;
};

struct Layers {
  bool on_bonds;  // Λ has a zep for each bond, slice and walker, in place of the hopping's phase
  bool on_sites;  // each D has a factor for each mode, slice and walker; without it, D = 1
  bool exact_hopping = false;  // Λ = exp(−dτ K/2), not the product of the families
  // The bonds of Λ between modes, for each computed matrix; they differ in their hoppings alone.
  // It is empty for the plain slice, which has the lattice's own and a single D.
  std::vector<Lattice> hoppings;
  std::vector<FieldLayer> of_fields{1};
  bool splits_fields = false;  // whether some of them do not commute
  int matrices = 1;            // that are computed for each walker
  int oscillators = 0;         // their modes, with those of all other bosons
  bool turns_phases = false;   // whether a continuous field enters the phase of a diagonal

  [[nodiscard]] bool has_gauge_field() const { return on_bonds && oscillators == 0; }
};

}  // namespace dqmc
