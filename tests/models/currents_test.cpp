#include "core/models/currents.hpp"

#include "tests/support.hpp"

namespace dqmc::test {
namespace {

// Of an operator whose products each count by a number.
NormalForm over_cells(const NormalForm& share, int reach,
                      const std::function<double(const LadderString&)>& weight) {
  NormalForm sum;
  for (int x = -reach; x <= reach; ++x) {
    const NormalForm moved = share.shifted({x, 0, 0});
    for (const auto& [ladders, value] : moved.terms())
      sum += NormalForm({weight(ladders) * value, ladders});
  }
  return sum;
}

}  // namespace

// Σ x ∂_t ρ is the total current if ρ obeys a continuity equation. A piece of the lattice shows
// that for the products that begin in its middle.
TEST_CASE("the currents are the rates of change of the positions of charge and energy",
          "[models]") {
  const Config config = parse_config(
      "lattice: {type: custom, size: [9], vectors: [[1]], orbitals: [{name: a, position: [0], "
      "energy: 0.3}, {name: b, position: [0.3], U: -1}], hoppings: [{from: a, to: b, phase: 0.4}, "
      "{from: b, to: a, offset: [1], spin: y}]}\n"
      "model: {type: hubbard, U: 3, V: 0.7, h: 0.2, interactions: [{square: "
      "'cd(a, 1) * c(b, 1) + cd(a, 2) * c(b, 2) + h.c.', shift: 0.2, strength: -0.4}]}\n"
      "time: {beta: 1, dtau: 0.1}\n",
      "test");
  const Crystal crystal = config.lattice.crystal.value_or(Crystal{});
  const Currents currents(config.lattice, crystal, config.couplings);
  const auto mean_position = [&](const LadderString& ladders) {
    double sum = 0;
    for (const CellLadder& own : ladders) sum += crystal.position(own.offset, own.orbital)[0];
    return sum / static_cast<double>(ladders.size());
  };
  std::vector<LadderProduct> numbers;
  for (const int orbital : {0, 1})
    numbers.push_back({{1, 0}, {{true, kEachFlavor, orbital}, {false, kEachFlavor, orbital}}});
  const NormalForm whole = over_cells(currents.energy(), 3, [](const LadderString&) { return 1; });
  for (const auto& [density, current] : {std::pair{NormalForm(numbers, 2), currents.of_charge(0)},
                                         {currents.energy(), currents.of_energy(0)}}) {
    const NormalForm moment = over_cells(density, 3, mean_position);
    const NormalForm miss = Complex{0, 1} * (whole * moment - moment * whole) - current;
    CHECK(current.terms().size() >= 10);
    for (const auto& [ladders, value] : miss.terms()) {
      if (ladders.front().offset == Offset{}) CHECK(magnitude(value) < 1e-12);
    }
  }
}

}  // namespace dqmc::test
