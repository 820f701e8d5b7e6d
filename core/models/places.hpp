// The Hermitian one-body operators on a site, or between two, by their Pauli matrices.
#pragma once

#include <array>
#include <map>

#include "core/lattice/lattice.hpp"
#include "core/models/two_body.hpp"

namespace dqmc {

// Two sites in order, or one site twice.
struct Place {
  int i;
  int j;

  static Place between(int a, int b) { return {std::min(a, b), std::max(a, b)}; }
  [[nodiscard]] bool is_site() const { return i == j; }
  friend auto operator<=>(const Place&, const Place&) = default;
};

// The coefficients of 1, σ^x, σ^y and σ^z. One flavour has the first alone.
using PauliVector = std::array<Complex, 4>;

// An element of one of those.
Complex pauli(int axis, int row, int column);

// c†_i (v · σ) c_j + h.c., or on a site c†_i (v · σ) c_i with a real v.
OneBody operator_at(Place place, const PauliVector& vector, int sites, int spins);

// strength · O², for the flavours of a TwoBody. Squares of a kind go into layers in the order of
// `part` and then `place`.
struct FoundSquare {
  OneBody op;
  double strength;
  int kind;  // as the source of a Square
  int part;  // tells those of one place apart
  Place place;
};

// The first of the lattice's bonds between each two sites that have any.
std::map<Place, int> bond_numbers(const Lattice& lattice);

}  // namespace dqmc
