#include "core/models/search/ordered_states.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>
#include <set>

#include "core/base/random.hpp"
#include "core/models/rewriting_search.hpp"
#include "core/models/search/determinants.hpp"
#include "core/models/search/number_sectors.hpp"
#include "core/path/path_shape.hpp"

namespace dqmc {
namespace {

// A field on each site, along z and along x. The first has opposite signs in every other flavour.
struct Pattern {
  std::vector<double> along;
  std::vector<double> across;  // empty if it is collinear
};

std::vector<double> random_field(int sites, std::uint32_t number) {
  std::vector<double> field(sites);
  for (int site = 0; site < sites; ++site)
    field[site] = RandomStream{1, number}.normal(Purpose::kTrialLifting, site, 0).first;
  return field;
}

// Times cos(angles · cell + phase).
std::vector<double> modulated(const Crystal& crystal, std::vector<double> field, Vector angles,
                              double phase) {
  for (int site = 0; site < std::ssize(field); ++site) {
    const auto [x, y, z] = crystal.grid.coordinates(site / crystal.orbitals());
    field[site] *= std::cos(dot(angles, {1.0 * x, 1.0 * y, 1.0 * z}) + phase);
  }
  return field;
}

// The staggered order with walls across each direction, on bonds or on sites.
std::vector<Pattern> stripes(const Lattice& lattice) {
  constexpr int kMostWalls = 12;
  const std::vector<int> signs = lattice.staggered_signs();
  std::vector<double> order(lattice.ndim, 1);
  std::ranges::copy(signs, order.begin());
  std::vector<Pattern> patterns{{order}};
  for (int axis = 0; lattice.crystal && axis < lattice.crystal->dimensions(); ++axis) {
    const int side = lattice.crystal->grid.sides().at(axis);
    const int step = lattice.crystal->boundaries.at(axis).open ? 1 : 2;
    for (int walls = step; walls <= std::min(signs.empty() ? side : side / 2, kMostWalls);
         walls += step) {
      Vector angles{};
      angles.at(axis) = kPi * walls / side;
      for (const double phase : {angles.at(axis) / 2, 0.0})
        patterns.push_back({modulated(*lattice.crystal, order, angles, phase)});
    }
  }
  return patterns;
}

std::vector<Pattern> spirals(const Lattice& lattice) {
  constexpr double kThird = 2 * kPi / 3;
  std::vector<Pattern> patterns;
  if (!lattice.crystal) return patterns;
  const std::vector<double> ones(lattice.ndim, 1);
  for (const Vector angles :
       {Vector{kThird, kThird}, Vector{kThird, -kThird}, Vector{kPi / 2, kPi}})
    patterns.push_back({modulated(*lattice.crystal, ones, angles, 0),
                        modulated(*lattice.crystal, ones, angles, kPi / 2)});
  return patterns;
}

OneBody with_pattern(const AllTerms& terms, const Pattern& pattern, double size) {
  OneBody op = terms.one_body;
  for (int mode = 0; mode < terms.modes(); ++mode) {
    const int site = mode % terms.sites;
    op.push_back(
        {mode, mode, {(mode / terms.sites % 2 == 0 ? size : -size) * pattern.along[site], 0}});
    if (!pattern.across.empty())
      op.push_back({mode, (mode + terms.sites) % terms.modes(), {size * pattern.across[site], 0}});
  }
  return op;
}

struct State {
  State(const AllTerms& terms, const FilledLevels& start, int iterations)
      : trial(iterate_mean_field(terms, start, iterations)) {
    const FilledLevels filled(terms, trial);
    energy = terms.energy(density_of(filled.orbitals()));
    has_gap = filled.has_gaps();
  }

  ChosenTrial trial;
  double energy;
  bool has_gap;
};

// Those that a symmetry relates have the same energy. Of equals the earlier one stays.
void keep_lowest(std::vector<State>& states, std::size_t most, double same) {
  std::vector<State> distinct;
  for (State& state : states) {
    if (std::ranges::none_of(distinct, [&](const State& other) {
          return std::abs(other.energy - state.energy) < same;
        }))
      distinct.push_back(std::move(state));
  }
  std::ranges::sort(distinct, {}, &State::energy);
  distinct.erase(distinct.begin() + static_cast<Index>(std::min(most, distinct.size())),
                 distinct.end());
  states = std::move(distinct);
}

bool has_list(const ModelInput& input) {
  return !input.options.ground_state.value().of_flavor.empty();  // NOLINT(*-optional-access)
}

std::vector<ChosenTrial> states_with(const Hamiltonian& hamiltonian, const Fermions& usual,
                                     const std::vector<int>& particles, bool may_join_spins) {
  constexpr int kFirstIterations = 6;
  constexpr int kLaterIterations = 36;
  constexpr std::uint32_t kRandomStarts = 3;
  constexpr std::size_t kMostContinued = 6;
  constexpr std::size_t kMostKept = 3;
  const Lattice& lattice = hamiltonian.lattice;
  const double coupling = usual.largest_coupling();
  const double hopping = std::ranges::max(hamiltonian.hopping_sums());
  if (coupling == 0 || hopping == 0) return {};
  const double share = hopping / (hopping + coupling);
  const AllTerms terms = AllTerms::with_all_pairs(hamiltonian).weakened(share);

  const bool may_join = may_join_spins && terms.flavors == 2;
  const bool tries_planes = terms.mixes || (may_join && lattice.staggered_signs().empty());
  std::vector<Pattern> patterns = stripes(lattice);
  if (tries_planes) std::ranges::move(spirals(lattice), std::back_inserter(patterns));
  for (std::uint32_t k = 0; k < kRandomStarts; ++k) {
    patterns.push_back({random_field(lattice.ndim, k)});
    if (tries_planes)
      patterns.push_back(
          {random_field(lattice.ndim, k), random_field(lattice.ndim, kRandomStarts + k)});
  }

  const std::vector<int> total{std::accumulate(particles.begin(), particles.end(), 0)};
  std::vector<State> states;
  for (const Pattern& pattern : patterns) {
    const ChosenTrial start{pattern.across.empty() ? particles : total,
                            with_pattern(terms, pattern, share * coupling / 4)};
    states.emplace_back(terms, FilledLevels(terms, start), kFirstIterations);
  }
  keep_lowest(states, kMostContinued, 1e-8 * hopping);
  for (State& state : states) state = {terms, FilledLevels(terms, state.trial), kLaterIterations};
  std::erase_if(states, [](const State& state) { return !state.has_gap; });
  keep_lowest(states, kMostKept, 1e-5 * hopping * lattice.ndim);
  std::vector<ChosenTrial> trials(states.size());
  std::ranges::transform(states, trials.begin(), &State::trial);
  return trials;
}

void climb(NumberSectors& sectors, NumberSectors::Numbers centre, bool tries_polarized,
           const std::function<bool(const NumberSectors::Numbers&)>& wins) {
  using Numbers = NumberSectors::Numbers;
  constexpr std::size_t kMostNeighbours = 4;
  std::set tried{centre};
  const auto moves_to = [&](const Numbers& numbers) {
    if (!tried.insert(numbers).second || !wins(numbers)) return false;
    centre = numbers;
    return true;
  };
  const auto descend = [&] {
    for (const int step : sectors.steps()) {
      for (bool moved = true; moved;) {
        std::vector<Numbers> next = sectors.neighbours(centre, step);
        std::ranges::stable_sort(
            next, {}, [&](const Numbers& own) { return sectors.mean_field_energy(own); });
        next.resize(std::min(next.size(), kMostNeighbours));
        moved = std::ranges::any_of(next, moves_to);
      }
    }
  };
  descend();
  // A ferromagnet may lie beyond a barrier.
  if (tries_polarized && moves_to(sectors.polarized(std::reduce(centre.begin(), centre.end()))))
    descend();
}

// Walkers with one Sz see only the mean over all directions in the plane, which shows less order.
// So the part of the operator that tells the spins apart is raised. docs/constrained_path.md has
// the energies that the factor was chosen by.
ChosenTrial with_stronger_order(const ChosenTrial& trial, int sites) {
  constexpr double kFactor = 1.15;
  ChosenTrial stronger = trial;
  for (const auto [row, column, value] : trial.op) {
    const Complex added = (kFactor - 1) / 2 * value;
    stronger.op.push_back({row, column, added});
    stronger.op.push_back({(row + sites) % (2 * sites), (column + sites) % (2 * sites), -added});
  }
  stronger.op = merged(std::move(stronger.op));
  return stronger;
}

}  // namespace

std::vector<ChosenTrial> ordered_states(const ModelInput& input, const Fermions& usual) {
  return states_with(best_written(input), usual, particles_of(usual), !has_list(input));
}

void offer_other_sectors(const ModelInput& input, const Fermions& usual,
                         const std::function<bool(const ChosenTrial&)>& wins) {
  const Hamiltonian hamiltonian = best_written(input);
  const AllTerms terms = AllTerms::with_all_pairs(hamiltonian);
  NumberSectors sectors(hamiltonian, terms, has_list(input));
  if (sectors.has_choice() && sectors.parts() <= NumberSectors::kMostParts) {
    climb(sectors, sectors.of_free_levels(particles_of(usual)), !has_list(input),
          [&](const NumberSectors::Numbers& numbers) {
            const ChosenTrial free = sectors.trial_of(numbers);
            // Mean fields keep the numbers only if each part is a whole flavour.
            if (free.particles != numbers) return wins(free);
            const auto ordered = states_with(hamiltonian, usual, numbers, false);
            return wins(ordered.empty() ? free : ordered.front());
          });
  }
  if (has_list(input) || terms.modes() > kMostModesForShells) return;
  const double unit = energy_unit(usual);
  for (const ChosenTrial& rival :
       shell_rivals(terms, FilledLevels(usual), false, unit, 1e-3 * unit * terms.sites))
    wins(rival);
}

std::optional<ChosenTrial> turned_into_plane(const ModelInput& input, const ChosenTrial& trial) {
  constexpr double kLeastMoment = 0.03;
  const Hamiltonian hamiltonian = best_written(input);
  const std::vector<int>& particles = trial.particles;
  if (!hamiltonian.has_fields_along_z() || particles.size() != 2 ||
      std::abs(particles[0] - particles[1]) > 1)
    return std::nullopt;
  const int sites = hamiltonian.lattice.ndim;
  const AllTerms terms(hamiltonian);
  ChosenTrial along = with_stronger_order(trial, sites);
  FilledLevels filled(terms, along);
  if (!filled.has_gaps()) filled = {terms, along = trial};
  const std::vector<Wave> orbitals = filled.orbitals();
  const DensityMatrix density = density_of(orbitals);
  double squares = 0;
  for (int i = 0; i < sites; ++i)
    squares += abs2(density(i, i) - density(sites + i, sites + i)) / 4;
  if (squares < sites * abs2(kLeastMoment)) return std::nullopt;

  // With their Fermi levels at 0, the lowest levels of both spins together are the same ones.
  for (int m = 0; m < 2; ++m) {
    const double fermi_level = filled.levels[m].fermi_level(particles[m]);
    for (const int mode : filled.levels[m].modes)
      along.op.push_back({mode, mode, {-fermi_level, 0}});
  }
  // The projector (1 ± σz)/2 on each spin becomes (1 ± σx)/2.
  OneBody across;
  for (const auto [row, column, value] : along.op) {
    for (int k = 0; k < 4; ++k) {
      const double factor = k / 2 != k % 2 && row >= sites ? -0.5 : 0.5;
      across.push_back(
          {k / 2 * sites + row % sites, k % 2 * sites + column % sites, factor * value});
    }
  }
  return ChosenTrial{{particles[0] + particles[1]}, merged(std::move(across))};
}

}  // namespace dqmc
