#include "core/models/cell_fields.hpp"

#include "core/measure/user_operator.hpp"

namespace dqmc {

std::vector<ModelTerm> fields_of(const Lattice& lattice, const ModelOptions& options) {
  constexpr std::array kPauli{SpinMatrix::kX, SpinMatrix::kY, SpinMatrix::kZ};
  std::vector<ModelTerm> fields = options.fields;
  if (!lattice.crystal) return fields;
  const std::vector<Orbital> orbitals = lattice.crystal->orbitals_with_images();
  std::vector<OperatorTerm> splittings;
  for (int orbital = 0; orbital < std::ssize(orbitals); ++orbital) {
    for (int axis = 0; axis < 3; ++axis) {
      if (const double size = orbitals[orbital].splitting[axis]; size != 0)
        splittings.push_back(
            {.from = orbital, .to = orbital, .amplitude = {size, 0}, .spin = kPauli.at(axis)});
    }
  }
  if (!splittings.empty()) fields.push_back({sum_of_terms(lattice, splittings), 1});
  return fields;
}

}  // namespace dqmc
