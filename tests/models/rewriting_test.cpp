// Any two-body terms against their squares, as operators.
#include <random>

#include "core/config/config.hpp"
#include "core/measure/normal_form.hpp"
#include "core/models/squares.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

constexpr int kOrbitalsOfCell = 4;

NormalForm number_form(double value) { return NormalForm({{value, 0}, {}}); }

NormalForm move_form(int row, int column) {
  const auto ladder = [](bool creates, int mode) {
    return CellLadder{creates, mode / kOrbitalsOfCell, mode % kOrbitalsOfCell, {}};
  };
  return NormalForm({{1, 0}, {ladder(true, row), ladder(false, column)}});
}

NormalForm form_of(const OneBody& op) {
  NormalForm sum;
  for (const auto [row, column, value] : op) sum += value * move_form(row, column);
  return sum;
}

// Without K, as the slice gets it.
NormalForm form_of(const Hamiltonian& hamiltonian) {
  NormalForm sum = form_of(
      replicated(hamiltonian.fields, kOrbitalsOfCell, hamiltonian.flavors / hamiltonian.tracked()));
  for (int mode = 0; mode < hamiltonian.flavors * kOrbitalsOfCell; ++mode)
    sum += Complex{hamiltonian.lattice.energy[mode % kOrbitalsOfCell], 0} * move_form(mode, mode);
  for (const Square& square :
       squares_of(hamiltonian, {ChannelOfU::kDensity, ChannelOfV::kSum}, true).list) {
    const NormalForm shifted = form_of(square.op) - number_form(square.shift);
    sum += Complex{square.strength, 0} * shifted * shifted;
  }
  return sum;
}

// More than two flavours are summed over in each move. Equal coefficients make cliques.
NormalForm random_terms(std::mt19937& random, int flavors, int count) {
  const bool are_alike = flavors > 2 || random() % 3 == 0;
  const bool are_equal = random() % 3 == 0;
  const bool are_on_sites = random() % 3 == 0;
  const unsigned sites = 2 + random() % 3;
  const auto number = [&] { return static_cast<double>(random() % 201) / 100 - 1; };
  const auto move = [&] {
    const auto row = static_cast<int>(random() % sites);
    const auto column = are_on_sites ? row : static_cast<int>(random() % sites);
    if (are_alike) return form_of(replicated({{row, column, {1, 0}}}, kOrbitalsOfCell, flavors));
    const auto first = [&] { return static_cast<int>(random() % flavors) * kOrbitalsOfCell; };
    return move_form(first() + row, first() + column);
  };
  NormalForm sum;
  for (int k = 0; k < count; ++k)
    sum += (are_equal ? Complex{0.5, 0} : Complex{number(), number()}) * move() * move();
  return sum + sum.adjoint();
}

}  // namespace

TEST_CASE("two-body terms equal their squares in every channel", "[models]") {
  const int seed = GENERATE(range(0, 150));
  const int flavors = std::array{2, 1, 2, 3, 2}.at(seed % 5);
  CAPTURE(seed, flavors);
  const Config config = parse_config(
      "lattice: {type: custom, size: 1, boundary: open, vectors: [[1]], orbitals: [{name: a, "
      "position: [0]}, {name: b, position: [0.2]}, {name: d, position: [0.4]}, {name: e, position: "
      "[0.6]}], hoppings: [{from: a, to: b, offset: [0]}, {from: b, to: d, offset: [0]}]}\n"
      "model: {type: hubbard, U: 1.3, V: 0.4, interactions: {square: [{from: a}, {from: b, to: "
      "e}], "
      "shift: 0.3, strength: -0.2}}\ntime: {beta: 1, dtau: 0.1}\nsampler: {squares: given}",
      "cell", {"model.flavors=" + std::to_string(flavors)});
  std::mt19937 random(seed);
  const NormalForm typed = random_terms(random, flavors, std::array{1, 3, 8, 60}.at(seed % 4));
  const NormalForm expected = typed + form_of(Hamiltonian(config.lattice, config.couplings));
  ModelOptions options = config.couplings;
  options.terms.push_back({{typed.products(flavors)}, 1});

  for (int exchange = 0; exchange < (flavors > 2 ? 1 : 4); ++exchange) {
    const Rewriting rewriting{(seed / 20 + exchange) % 2 == 0, ChannelOfExchange(exchange),
                              ChannelOfProducts((seed + exchange) % 3)};
    const NormalForm difference =
        form_of(Hamiltonian(config.lattice, options, rewriting)) - expected;
    double worst = 0;
    for (const auto& [ladders, value] : difference.terms())
      worst = std::max(worst, ladders.empty() ? 0 : magnitude(value));
    CAPTURE(exchange);
    CHECK(worst < 1e-11);
  }
}

}  // namespace dqmc::test
