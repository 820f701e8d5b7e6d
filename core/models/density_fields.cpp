#include "core/models/density_fields.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/backend/cpu/hermitian.hpp"
#include "core/base/error.hpp"

namespace dqmc {
namespace {

OneBody density_at(const Hamiltonian& hamiltonian, int site) {
  return replicated({{site, site, {1, 0}}}, hamiltonian.lattice.ndim, hamiltonian.tracked());
}

// As far as the config tells it.
double expected_density(const ModelOptions& options, int sites) {
  const auto per_site = [&](const std::vector<int>& numbers) {
    return std::reduce(numbers.begin(), numbers.end(), 0.0) / sites;
  };
  if (!options.canonical.empty()) return per_site(options.canonical);
  if (const auto& state = options.ground_state;
      state && (state->total || !state->of_flavor.empty()))
    return per_site(state->total ? std::vector{*state->total} : state->of_flavor);
  return options.density.value_or(options.flavors / 2.0);
}

void add_to_fields(Hamiltonian& hamiltonian, double energy, const OneBody& op) {
  add_scaled(hamiltonian.fields, energy, op);
}

}  // namespace

// With x = n − N/2, U and the pairs together are ½ xᵀ W x, where W has U on its diagonal. The
// Gaussian field takes W − c, which is definite, and c stays on the sites as the usual U, whose
// single flips cross the zeros of the determinant. An attraction keeps none that it can take, so
// that inverting the one field turns a full lattice into an empty one.
void add_long_range(Hamiltonian& hamiltonian, const ModelOptions& options, BosonSystem& system) {
  // A field with no width would tie its walker to one Hamiltonian, which tempering does not.
  constexpr double kLeastShare = 1e-10;
  const int sites = hamiltonian.lattice.ndim;
  const LongRange& given = options.long_range.value();  // NOLINT(*-optional-access)
  const std::vector<double>& pairs = *given.v;
  if (std::ranges::count(pairs, 0) == std::ssize(pairs)) return;
  system.long_range.pairs = given.v;
  std::vector<double>& vectors = system.long_range.vectors = pairs;
  const bool has_u = hamiltonian.flavors > 1;
  for (int i = 0; i < sites && has_u; ++i)
    vectors[Index{i} * (sites + 1)] = hamiltonian.lattice.interaction[i];
  const std::vector<double> levels = diagonalize_hermitian(sites, vectors);
  const double spread = levels.back() - levels.front();
  const bool repels = levels.back() >= -levels.front();
  system.long_range.attracts = !repels;
  double rest = repels ? levels.front() : std::max(levels.back(), 0.0);
  if (std::abs(rest) < kLeastShare * spread) rest = 0;
  for (const double level : levels)
    system.long_range.strengths.push_back(std::max(std::abs(level - rest), kLeastShare * spread));

  // An imaginary field has the best sign where it is centred on the mean.
  const double half = hamiltonian.flavors / 2.0;
  const double centre = repels ? expected_density(options, sites) : half;
  for (int i = 0; i < sites; ++i) {
    const double own = (has_u ? hamiltonian.lattice.interaction[i] : 0) - rest;
    const auto row = std::span(pairs).subspan(Index{i} * sites, sites);
    const double sum = std::reduce(row.begin(), row.end(), own);
    if (has_u) hamiltonian.u_of_long_range.push_back(own);
    add_to_fields(hamiltonian, (centre - half) * sum, density_at(hamiltonian, i));
    system.couplings_at[i] +=
        std::sqrt(std::inner_product(row.begin(), row.end(), row.begin(), 0.0));
    system.add(hamiltonian,
               {.op = density_at(hamiltonian, i),
                .shift = centre,
                .source = Square::kOfLongRange,
                .is_phase = repels,
                .range = std::sqrt(std::abs(own))},
               {Drive::Kind::kOfLongRange, {}, i});
  }
  hamiltonian.fields = merged(std::move(hamiltonian.fields));
  system.explanation.push_back(fmt::format(
      "decoupling of long_range: {} Gaussian fields on the density, which are {}{}", sites,
      repels ? "imaginary" : "real",
      !has_u
          ? ""
          : fmt::format("; they take part of U, and leave {:.4g} of it{}", rest,
                        repels && rest < 0 ? ", since the matrix of both is not positive" : "")));
}

// δ(N̂ − N) is the mean of e^{−iφ (N̂ − N)} over an angle φ, which the walkers sample. A chemical
// potential then changes no result, but the sign is best at the one that gives N. That of free
// fermions in the mean field of U stands for it.
void add_fixed_numbers(Hamiltonian& hamiltonian, const std::vector<int>& numbers,
                       BosonSystem& system) {
  const int sites = hamiltonian.lattice.ndim;
  const bool is_list = numbers.size() > 1;
  if (is_list && hamiltonian.flavors != 2)
    throw Refusal("model.particles",
                  "at a temperature a list needs two flavours; give the total of the particles");
  if (is_list && hamiltonian.mixes_flavors())
    throw Refusal("model.particles",
                  "is a list, but the model turns spins, so only their total is fixed; give that");
  const int each = is_list ? 1 : hamiltonian.flavors;
  const double all = std::reduce(numbers.begin(), numbers.end(), 0.0) / sites;
  const auto mean_of = [&](const std::vector<double>& values) {
    return std::reduce(values.begin(), values.end()) / sites;
  };
  double hoppings = 0;
  for (const Element& own : hamiltonian.kinetic()) hoppings += abs2(own.value);
  // Of a flat band with the same second moment.
  const double width = std::sqrt(12 * hoppings / (sites * hamiltonian.tracked()));
  for (int number = 0; number < std::ssize(numbers); ++number) {
    const double filling = 1.0 * numbers[number] / (sites * each);
    const double level = mean_of(hamiltonian.lattice.energy) + width * (filling - 0.5) +
                         mean_of(hamiltonian.lattice.interaction) *
                             (all - filling - (hamiltonian.flavors - 1) / 2.0);
    for (int i = 0; i < sites; ++i) {
      const int mode = number * sites + i;
      const OneBody op = is_list ? OneBody{{mode, mode, {1, 0}}} : density_at(hamiltonian, i);
      add_to_fields(hamiltonian, -level, op);
      system.add(hamiltonian,
                 {.op = op,
                  .shift = filling * each,
                  .source = is_list ? Square::kOfBosons : Square::kOfLongRange,
                  .is_phase = true},
                 {Drive::Kind::kOfNumber, {}, number});
    }
  }
  hamiltonian.fields = merged(std::move(hamiltonian.fields));
  system.fixed_numbers = static_cast<int>(numbers.size());
  system.explanation.push_back(fmt::format(
      "canonical ensemble: {} particles, each number fixed by an angle that the walkers sample",
      fmt::join(numbers, " + ")));
}

}  // namespace dqmc
