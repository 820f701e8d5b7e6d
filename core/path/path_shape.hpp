// The sizes that follow from a model and its options. docs/methods.md gives the reasons.
#pragma once

#include "core/fermion/fermions.hpp"
#include "core/sampler/options.hpp"

namespace dqmc {

constexpr int kSmallestPopulation = 8;
// The fewest that a run chooses. Smaller populations have skewed energies, and leave an error that
// is not well below the constraint's usual bias.
constexpr int kUsualMembers = 64;
// So many independent ones give an honest error bar.
constexpr int kUsualPopulations = 16;
// Slow modes need time and not walkers, so a part of each population first walks so far alone.
constexpr int kSweepsOfPrelude = 11;
// The course of a release has this many points after its start.
constexpr int kReleasePoints = 8;

// A typical hopping, whose inverse is the unit of the times that are chosen.
double energy_unit(const Fermions& fermions);
// The sweeps whose growth a population's weight remembers.
int sweeps_in_memory(const Fermions& fermions);
// The smallest population whose weight scatters little, if the variance of the logarithm of one
// walker's weight grows at this rate. Without one it is guessed.
int population_for(const Fermions& fermions, std::optional<double> variance_rate = {});

struct PathRules {
  // Without a constraint, walkers cross the nodes of the overlap, and keep their signs.
  bool is_constrained = true;
  // One that leads to the ground state sooner than the run's own.
  std::optional<TrialState> trial_of_release;
  // Of each walker, where only the trial state mixes the spins.
  std::optional<int> particles_down;
};

struct PathShape {
  PathShape(const Fermions& fermions, const SamplerOptions& options);

  // The slices of the legs that make up so many.
  [[nodiscard]] std::vector<int> legs_of(int slices) const;
  [[nodiscard]] int legs_in_window() const {
    return static_cast<int>(ceil_div(window, longest_leg));
  }
  // The slices from the start of a release to one of its points.
  [[nodiscard]] int release_until(int point) const {
    return static_cast<int>(ceil_div(Index{release} * point, kReleasePoints));
  }

  // Of one population.
  int members;
  int ancestors;  // that it typically has, a back-propagation earlier
  int samples;    // that are back-propagated
  int released;
  // In slices.
  int window;
  int back;  // of the back-propagation
  int release;
  int longest_leg;  // from one comb to the next
  int interval;     // from one QR to the next
  // In sweeps.
  int memory;
  int memory_of_energy;
  int memory_of_others;  // that are back-propagated
};

}  // namespace dqmc
