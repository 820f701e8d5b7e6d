#include "core/models/search/kept_spin.hpp"

#include <cmath>

#include "core/models/rewriting_search.hpp"
#include "core/models/search/determinants.hpp"

namespace dqmc {
namespace {

double mean_particles_down(const FilledLevels& filled) {
  double sum = 0;
  for (const Wave& orbital : filled.orbitals()) {
    for (const Complex amplitude : std::span(orbital).subspan(filled.modes / 2))
      sum += abs2(amplitude);
  }
  return sum;
}

}  // namespace

bool has_choice_of_spin(const Hamiltonian& hamiltonian, const OneBody& trial) {
  return hamiltonian.flavors == 2 && !hamiltonian.turns_spins() &&
         turns_spins(trial, hamiltonian.lattice.ndim) && !hamiltonian.has_spin_symmetry();
}

int particles_down_in(const AllTerms& terms, const ChosenTrial& trial) {
  return static_cast<int>(std::lround(mean_particles_down({terms, trial})));
}

// By bisection, since the mean falls as the levels of that spin rise.
std::optional<ChosenTrial> with_particles_down(const AllTerms& terms, const ChosenTrial& trial,
                                               int down) {
  constexpr double kNearEnough = 0.1;
  constexpr int kMostHalvings = 16;
  const FilledLevels start(terms, trial);
  const std::vector<double>& energies = start.levels.front().energies;
  double step = energies.back() - energies.front();
  ChosenTrial shifted = trial;
  for (int halving = 0; halving < kMostHalvings; ++halving) {
    const FilledLevels filled = halving == 0 ? start : FilledLevels(terms, shifted);
    const double excess = mean_particles_down(filled) - down;
    if (std::abs(excess) < kNearEnough)
      return filled.has_gaps() ? std::optional(shifted) : std::nullopt;
    step /= 2;
    for (int mode = terms.sites; mode < terms.modes(); ++mode)
      shifted.op.push_back({mode, mode, {std::copysign(step, excess), 0}});
    shifted.op = merged(std::move(shifted.op));
  }
  return std::nullopt;
}

void offer_other_spins(const ModelInput& input, const ChosenTrial& trial,
                       const std::function<bool(const ChosenTrial&)>& wins) {
  const Hamiltonian hamiltonian = best_written(input);
  if (!has_choice_of_spin(hamiltonian, trial.op)) return;
  const AllTerms terms(hamiltonian);
  const auto moves_to = [&](int down) {
    const std::optional<ChosenTrial> other = with_particles_down(terms, trial, down);
    return other && wins(*other);
  };
  const int start = particles_down_in(terms, trial);
  for (const int step : {-1, 1}) {
    int down = start;
    while (moves_to(down + step)) down += step;
    if (down != start) return;
  }
}

}  // namespace dqmc
