#include "core/models/search/trial_search.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <numeric>

#include "core/models/ground_state.hpp"
#include "core/models/rewriting_search.hpp"
#include "core/models/search/determinants.hpp"
#include "core/models/search/number_sectors.hpp"
#include "core/models/search/overlap_theorem.hpp"
#include "core/models/search/race.hpp"

namespace dqmc {
namespace {

class TrialSearch {
 public:
  explicit TrialSearch(const ModelInput& input)
      : input_(input),
        asked_(input.options.ground_state.value()),  // NOLINT(*-unchecked-optional-access)
        has_list_(!asked_.of_flavor.empty()),
        hamiltonian_(best_written(input)),
        decoupling_(decoupling_of(hamiltonian_, input.sampler.decoupling)),
        theorem_(hamiltonian_, decoupling_, has_list_) {}

  // Free fermions need only the right numbers of each flavour.
  [[nodiscard]] bool is_needless() const {
    const bool is_free = hamiltonian_.squares.empty() && hamiltonian_.driven.empty() &&
                         hamiltonian_.v == 0 &&
                         (hamiltonian_.flavors == 1 ||
                          std::ranges::count(hamiltonian_.lattice.interaction, 0) == sites());
    return asked_.has_trial() || theorem_.holds ||
           (is_free && (has_list_ || decoupling_.slice.mixes || hamiltonian_.has_spin_symmetry()));
  }

  FoundTrial run(const Fermions& usual, const Projector& projector) {
    scale_ = scale_of(usual);
    if (hamiltonian_.flavors * sites() <= ActiveSpace::kMostOrbitals &&
        hamiltonian_.oscillators.empty() && !hamiltonian_.bosons)
      return by_diagonalization(usual);
    if (is_needless()) return {};
    if (hamiltonian_.flavors > kMostTrackedFlavors)
      return {.doubt =
                  fmt::format("no search is made with more than {} flavours", kMostTrackedFlavors)};
    return by_projections(usual, projector);
  }

 private:
  using Numbers = NumberSectors::Numbers;

  [[nodiscard]] int sites() const { return hamiltonian_.lattice.ndim; }
  [[nodiscard]] const std::vector<int>& usual_particles() const {
    return hamiltonian_.projected.value().particles;  // NOLINT(*-unchecked-optional-access)
  }
  [[nodiscard]] int total() const {
    return std::reduce(usual_particles().begin(), usual_particles().end());
  }

  [[nodiscard]] Decoupling decoupling_of(const Hamiltonian& hamiltonian,
                                         const DecouplingOptions& options) const {
    // With the flavours' symmetry, whether or not the run uses it.
    return choose_decoupling(hamiltonian, {options.of_u, options.of_v}, input_.time, 0, {});
  }

  // A typical hopping, unless something else is far faster.
  [[nodiscard]] double scale_of(const Fermions& fermions) const {
    double scale = std::max(1e-6, fermions.largest_coupling() / 8);
    for (const Element& hop : hamiltonian_.kinetic()) scale = std::max(scale, magnitude(hop.value));
    for (const OscillatorMode& mode : hamiltonian_.oscillators)
      scale = std::max(scale, mode.omega / 4);
    return scale;
  }

  // A small system's ground state is known, and so is the course of each projection.
  [[nodiscard]] FoundTrial by_diagonalization(const Fermions& usual) const {
    constexpr double kLength = 8;
    constexpr double kLittleOverlap = 0.1;
    const AllTerms terms(hamiltonian_);
    const ManyBody whole(
        terms, space_of_modes(terms, has_list_ ? asked_.of_flavor : std::vector{total()}));
    const double tolerance = 1e-4 * scale_ * sites();
    const std::vector<ManyBody::Likeness> states = whole.low_states(tolerance);
    const double ground = states.front().energy;
    const auto overlap = [&](const Weights& own) {
      return own.between(-HUGE_VAL, ground + tolerance);
    };
    const auto excess = [&](const Weights& own, double length) {
      return own.energy_after(length) - ground;
    };
    FoundTrial found;
    Weights best = whole.weights_of(FilledLevels(usual).orbitals());
    for (const auto& [energy, orbitals] : is_needless() ? std::span(states).first(0) : states) {
      Weights own = whole.weights_of(orbitals);
      const bool is_faster =
          2 * excess(own, kLength / scale_) + tolerance < excess(best, kLength / scale_);
      if (overlap(best) >= kLittleOverlap * overlap(own) &&
          !(is_faster && overlap(own) >= kLittleOverlap * overlap(best)))
        continue;
      best = std::move(own);
      found.chosen = trial_with(terms, orbitals);
    }
    const TimeGrid time = input_.time;
    const auto excess_at = [&](double theta) {
      return excess(best, time.beta() + 2 * (theta - time.theta()));
    };
    found.remainder = {std::max(excess_at(time.theta()), 0.0) / sites(), HUGE_VAL};
    for (Index whole = 1; static_cast<double>(whole) < 1e4 / scale_; whole += (whole + 4) / 5) {
      const auto theta = static_cast<double>(whole);
      if (theta <= time.theta() ||
          excess_at(theta) > std::min(tolerance, excess_at(time.theta()) / 10))
        continue;
      found.remainder.enough_theta = theta;
      break;
    }
    return found;
  }

  FoundTrial by_projections(const Fermions& usual, const Projector& projector) {
    const AllTerms terms(hamiltonian_);
    Race race(projector, {grid_of(usual, 4), grid_of(usual, 12)}, scale_, sites());
    NumberSectors sectors(hamiltonian_, terms, has_list_);
    if (sectors.has_choice()) {
      climb(sectors, terms, race);
    } else {
      enter(race, std::nullopt, "");
    }
    if (terms.modes() <= kMostModesForShells) {
      const auto levels_of = [&](int number) {
        const auto& trial = race.entrant(number).trial;
        return trial ? FilledLevels(terms, *trial) : FilledLevels(usual);
      };
      for (const int number : std::set{0, race.leader()}) {
        const FilledLevels filled = levels_of(number);
        for (const ChosenTrial& trial :
             shell_rivals(terms, filled, has_list_, scale_, race.tolerance() * sites()))
          enter(race, trial, " in other orbitals of the last shell");
        if (race.entrant(number).is_protected) continue;
        if (const auto trial = self_consistent_rival(terms, filled))
          enter(race, trial, " in Hartree-Fock orbitals");
      }
    }
    FoundTrial found{race.entrant(race.leader()).trial, race.doubt()};
    if (left_out_ && !found.doubt)
      found.doubt = fmt::format(
          "H keeps the particles of {} sets of orbitals, which make too many sectors to compare",
          sectors.parts());
    return found;
  }

  // The energy is the same on every slice, so most of them are measured.
  [[nodiscard]] TimeGrid grid_of(const Fermions& usual, int length) const {
    constexpr double kStep = 0.125;
    constexpr double kGrowth = 3;
    const double dtau =
        std::min(kStep / scale_, input_.time.dtau * std::max(1.0, kGrowth / usual.growth));
    const int slices =
        static_cast<int>(std::lround(std::min(length / scale_ / dtau, 4 * length / kStep)));
    return {dtau, slices, slices / 4};
  }

  [[nodiscard]] bool is_protected(const std::optional<ChosenTrial>& trial) const {
    if (!trial) return decoupling_.symmetry.protection != Protection::kNone;
    ModelOptions options = input_.options;
    options.ground_state.emplace(asked_).chosen = trial;
    const auto [of_u, of_v] = decoupling_.channels;
    return decoupling_of(Hamiltonian(input_.lattice, options, hamiltonian_.rewriting), {of_u, of_v})
               .symmetry.protection != Protection::kNone;
  }

  int enter(Race& race, const std::optional<ChosenTrial>& trial, const std::string& kind) const {
    return race.enter(
        {trial,
         fmt::format("{} particles{}",
                     fmt::join(trial ? trial->particles : usual_particles(), " + "), kind),
         is_protected(trial)});
  }

  // Mean fields favour unequal numbers too much, and free levels too little.
  static Numbers mean_field_minimum(NumberSectors& sectors, Numbers numbers) {
    const auto energy = [&](const Numbers& own) { return sectors.mean_field_energy(own); };
    for (const int step : sectors.steps()) {
      while (true) {
        const std::vector<Numbers> next = sectors.neighbours(numbers, step);
        const auto lowest = std::ranges::min_element(next, {}, energy);
        if (lowest == next.end() || energy(*lowest) > energy(numbers) - 1e-9) break;
        numbers = *lowest;
      }
    }
    return numbers;
  }

  // Moves particles between the parts for as long as the projected energy falls.
  void climb(NumberSectors& sectors, const AllTerms& terms, Race& race) {
    constexpr int kMostEntrants = 64;
    constexpr int kMostNeighbours = 8;
    if (left_out_ = sectors.parts() > NumberSectors::kMostParts; left_out_) {
      enter(race, std::nullopt, "");
      return;
    }
    std::vector<Numbers> entered;
    const auto try_sector = [&](const Numbers& numbers) {
      if (std::ranges::count(entered, numbers) > 0) return false;
      const ChosenTrial trial = sectors.trial_of(numbers);
      if (theorem_.lowest_sector_is_protected && !is_protected(trial)) return false;
      enter(race, trial,
            std::ssize(trial.particles) == sectors.parts()
                ? ""
                : fmt::format(", shared as {} among the sets of orbitals", numbers));
      entered.push_back(numbers);
      return true;
    };
    const Numbers start = sectors.of_free_levels(usual_particles());
    // Spins that only the usual trial state joins cost less apart.
    if (decoupling_.slice.mixes == terms.mixes || !try_sector(start)) {
      enter(race, std::nullopt, "");
      entered.push_back(start);
    }
    const auto energy = [&](const Numbers& own) { return sectors.mean_field_energy(own); };
    for (const Numbers& seed : {start, has_list_ ? start : sectors.polarized(total())}) {
      if (const Numbers lowest = mean_field_minimum(sectors, seed); energy(lowest) < energy(start))
        try_sector(lowest);
    }
    for (const int step : sectors.steps()) {
      for (int centre = -1, leader = race.leader(); leader != centre; leader = race.leader()) {
        centre = leader;
        std::vector<Numbers> next = sectors.neighbours(entered[centre], step);
        std::ranges::stable_sort(next, {}, energy);
        left_out_ = false;
        for (int tried = 0; const Numbers& numbers : next) {
          if (tried < kMostNeighbours && race.size() < kMostEntrants) {
            tried += try_sector(numbers) ? 1 : 0;
          } else if (std::ranges::count(entered, numbers) == 0) {
            left_out_ = left_out_ || energy(numbers) < energy(entered[centre]) + scale_;
          }
        }
      }
    }
  }

  const ModelInput& input_;
  const GroundStateOptions& asked_;
  bool has_list_;
  Hamiltonian hamiltonian_;
  Decoupling decoupling_;
  OverlapTheorem theorem_;
  double scale_ = 1;
  bool left_out_ = false;  // whether a sector that may be lower was not tried
};

}  // namespace

FoundTrial search_trial_state(const ModelInput& input, const Fermions& usual,
                              const Projector& projector) {
  return TrialSearch(input).run(usual, projector);
}

bool usual_trial_is_safe(const ModelInput& input) { return TrialSearch(input).is_needless(); }

}  // namespace dqmc
