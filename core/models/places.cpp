#include "core/models/places.hpp"

#include "core/models/hamiltonian.hpp"

namespace dqmc {

Complex pauli(int axis, int row, int column) {
  static const std::array kPauli{SpinBlock::of(SpinMatrix::kIdentity),
                                 SpinBlock::of(SpinMatrix::kX), SpinBlock::of(SpinMatrix::kY),
                                 SpinBlock::of(SpinMatrix::kZ)};
  return kPauli.at(axis).at.at(row).at(column);
}

OneBody operator_at(Place place, const PauliVector& vector, int sites, int spins) {
  // The vectors have a length near 1.
  constexpr double kRounding = 1e-14;
  OneBody op;
  for (int k = 0; k < spins * spins; ++k) {
    Element own{k / 2 * sites + place.i, k % 2 * sites + place.j, {}};
    for (int axis = 0; axis < 4; ++axis) own.value += vector.at(axis) * pauli(axis, k / 2, k % 2);
    for (double* part : {&own.value.re, &own.value.im})
      *part = std::abs(*part) > kRounding ? *part : 0;
    op.push_back(own);
    if (!place.is_site()) op.push_back({own.column, own.row, conj(own.value)});
  }
  return merged(std::move(op));
}

std::map<Place, int> bond_numbers(const Lattice& lattice) {
  std::map<Place, int> numbers;
  for (int b = 0; b < lattice.bonds(); ++b)
    numbers.try_emplace(Place::between(lattice.l_bonds[b].i, lattice.l_bonds[b].j), b);
  return numbers;
}

}  // namespace dqmc
