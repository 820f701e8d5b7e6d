#include "core/models/ground_state.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "core/parallel/time_split.hpp"

namespace dqmc {
namespace {

// A square that is not centred on half filling holds a one-body term too.
OneBody one_body_terms(const Hamiltonian& hamiltonian) {
  const int sites = hamiltonian.lattice.ndim;
  OneBody sum = hamiltonian.kinetic();
  add_scaled(sum, 1, hamiltonian.fields);
  for (int mode = 0; mode < hamiltonian.tracked() * sites; ++mode)
    sum.push_back({mode, mode, {hamiltonian.lattice.energy[mode % sites], 0}});
  for (const Square& square : hamiltonian.squares)
    add_scaled(sum, 2 * square.strength * (hamiltonian.middle_of(square.op) - square.shift),
               square.op);
  return sum;
}

bool has_net_field(const OneBody& op, int sites) {
  double difference = 0;
  double size = 0;
  for (const auto [row, column, value] : op) {
    if (row != column) continue;
    difference += row < sites ? value.re : -value.re;
    size += std::abs(value.re);
  }
  return std::abs(difference) > 1e-12 * size;
}

int total_of(const Hamiltonian& hamiltonian, const GroundStateOptions& options) {
  const int modes = hamiltonian.flavors * hamiltonian.lattice.ndim;
  if (options.total || modes % 2 == 0) return options.total.value_or(modes / 2);
  throw Refusal("model.particles",
                fmt::format("is missing, and half filling would be {} particles", modes / 2.0));
}

// In ±1, and the same whichever index comes first.
double random_of(int kind, int i, int j) {
  return 2 * RandomStream{1, static_cast<std::uint32_t>(kind)}
                 .uniform(Purpose::kTrialLifting, std::min(i, j), std::max(i, j))
                 .first -
         1;
}

// More than two flavours stay alike if they can.
Projected projected_from(const Hamiltonian& hamiltonian, const ChosenTrial& chosen) {
  const int sites = hamiltonian.lattice.ndim;
  Projected projected{chosen.particles, chosen.op, hamiltonian.flavors, true,
                      std::ssize(chosen.particles) < hamiltonian.flavors};
  OneBody first = chosen.op;
  std::erase_if(first, [&](const Element& own) { return own.row >= sites; });
  OneBody difference = replicated(first, sites, hamiltonian.flavors);
  add_scaled(difference, -1, chosen.op);
  if (hamiltonian.flavors > 2 && merged(std::move(difference)).empty()) {
    projected.trial = std::move(first);
    projected.tracked = 1;
  }
  return projected;
}

}  // namespace

// The first change keeps every symmetry of a slice: real factors on the hoppings, the same for all
// flavours, and real multiples of the squared hoppings whose fields are real. Site energies then
// give up particle–hole symmetry, and energies that depend on the spin give up time reversal.
std::vector<OneBody> liftings_of(const Hamiltonian& hamiltonian) {
  constexpr double kChange = 0.01;
  const int sites = hamiltonian.lattice.ndim;
  const OneBody trial = merged(one_body_terms(hamiltonian));
  const auto hops = [&](const Element& own) { return own.row % sites != own.column % sites; };
  double scale = 0;
  std::vector<OneBody> choices(2, trial);
  for (Element& own : choices.back()) {
    if (!hops(own)) continue;
    scale = std::max(scale, magnitude(own.value));
    own.value = (1 + kChange * random_of(0, own.row % sites, own.column % sites)) * own.value;
  }
  const double small = kChange * (scale > 0 ? scale : 1);
  for (int k = 0; k < std::ssize(hamiltonian.squares); ++k) {
    const Square& square = hamiltonian.squares[k];
    if (square.strength < 0 && std::ranges::any_of(square.op, hops))
      add_scaled(choices.back(), -small * (2 + random_of(1, k, k) / 2), square.op);
  }
  for (const Square& square : hamiltonian.driven) {
    if (std::ranges::any_of(square.op, hops))
      add_scaled(choices.back(), -small * (2 + random_of(1, square.oscillator, 0) / 2), square.op);
  }
  const auto add_energies = [&](int kind, int period) {
    OneBody op = choices.back();
    for (int mode = 0; mode < hamiltonian.tracked() * sites; ++mode)
      op.push_back({mode, mode, {small * random_of(kind, mode % period, 0), 0}});
    choices.push_back(std::move(op));
  };
  add_energies(2, sites);
  if (hamiltonian.mixes_flavors()) add_energies(3, 2 * sites);
  return choices;
}

Projected projected_from(const Hamiltonian& hamiltonian, const GroundStateOptions& options) {
  if (options.chosen) return projected_from(hamiltonian, *options.chosen);
  const int sites = hamiltonian.lattice.ndim;
  const int flavors = hamiltonian.flavors;
  OneBody trial =
      options.has_trial() ? sum_of(hamiltonian, options.trial) : one_body_terms(hamiltonian);
  if (options.trial_has_hoppings) add_scaled(trial, 1, hamiltonian.kinetic());
  Projected projected{options.of_flavor, merged(std::move(trial)), hamiltonian.tracked(),
                      options.has_trial()};
  const bool mixes = hamiltonian.mixes_flavors() || turns_spins(projected.trial, sites);
  if (!options.of_flavor.empty()) {
    if (!mixes) return projected;
    throw Refusal(
        "model.particles",
        fmt::format("is a list, but {} turns spins, so only their total is fixed; give that",
                    hamiltonian.mixes_flavors() ? "the model" : "model.trial"));
  }
  const int total = total_of(hamiltonian, options);
  // In one matrix, the lowest levels of both spins decide how many each gets.
  projected.joins_spins = mixes || (flavors == 2 && has_net_field(projected.trial, sites));
  const int parts = projected.joins_spins ? 1 : flavors;
  for (int k = 0; k < parts; ++k)
    projected.particles.push_back(Range::share(total, k, parts).count);
  std::ranges::sort(projected.particles, std::greater());
  return projected;
}

TrialState trial_state_of(const Hamiltonian& hamiltonian, const Projected& projected,
                          ModeLayout layout) {
  TrialState state{{projected.particles.begin(), projected.particles.begin() + layout.matrices}};
  const int sites = hamiltonian.lattice.ndim;
  const int repeats = layout.matrices * layout.modes / sites / projected.tracked;
  for (const OneBody& op :
       projected.is_given ? std::vector<OneBody>{projected.trial} : liftings_of(hamiltonian)) {
    std::vector<OneBody>& choice = state.choices.emplace_back(layout.matrices);
    for (const auto [row, column, value] : replicated(merged(op), sites, repeats))
      choice[layout.matrix_of(row)].push_back(
          {layout.place_of(row), layout.place_of(column), value});
  }
  return state;
}

std::string explain(const Projected& projected) {
  return fmt::format(
      "ground state: {} particles, projected from the lowest levels of {}",
      fmt::join(projected.particles, " + "),
      projected.is_given
          ? "model.trial"
          : "the one-body terms, changed by about 1% if the last level is degenerate, unless the "
            "run's search finds a better trial state");
}

}  // namespace dqmc
