#include "core/path/path_shape.hpp"

#include <cmath>

#include "core/parallel/time_split.hpp"
#include "core/stabilize/segments.hpp"

namespace dqmc {
namespace {

// In units of 1/t. The first leaves no bias that we could see in the energy of 16 × 16 sites. The
// second leaves a quarter of it, but gives small populations honest errors.
constexpr double kShortestMemory = 2;
constexpr double kMemoryOfPilot = 0.5;

// A guess at the variance of the local energy, from the Hubbard model's.
double energy_variance(const Fermions& fermions) {
  constexpr double kShare = 0.004;
  double sum = 0;
  for (int site = 0; site < fermions.lattice.ndim; ++site) sum += abs2(fermions.coupling_at(site));
  return kShare * sum;
}

double guessed_variance_rate(const Fermions& fermions) {
  constexpr double kCorrelationTime = 0.25;
  return 2 * kCorrelationTime / energy_unit(fermions) * energy_variance(fermions);
}

int sweeps_in(double time, const Fermions& fermions) {
  const double slices = std::round(time / energy_unit(fermions) / fermions.time.dtau);
  return static_cast<int>(
      ceil_div(std::max<Index>(std::lround(slices), 1), fermions.time.window()));
}

}  // namespace

double energy_unit(const Fermions& fermions) {
  constexpr double kNeighbours = 4;
  const Layers& layers = fermions.layers;
  double bound =
      (layers.hoppings.empty() ? fermions.lattice : layers.hoppings.front()).hopping_bound();
  for (int site = 0; site < fermions.lattice.ndim && bound == 0; ++site)
    bound = fermions.coupling_at(site);
  return bound > 0 ? bound / kNeighbours : 1;
}

int sweeps_in_memory(const Fermions& fermions) {
  const TimeGrid time = fermions.time;
  return std::max(sweeps_in(kShortestMemory, fermions),
                  static_cast<int>(ceil_div(time.projection + time.window(), time.window())));
}

int population_for(const Fermions& fermions, std::optional<double> variance_rate) {
  constexpr double kVarianceOfLogarithm = 0.35;
  // Large ones cost much, and may have twice that variance: one error bar then covers 64% of runs.
  constexpr double kLarge = 256;
  constexpr int kRound = 16;
  constexpr double kMost = 4080;
  const double rate = variance_rate.value_or(guessed_variance_rate(fermions));
  const double memory = sweeps_in_memory(fermions) * fermions.time.window() * fermions.time.dtau;
  const double wanted = rate * memory / kVarianceOfLogarithm;
  const double members = std::clamp(kLarge, wanted / 2, wanted);
  return kRound * static_cast<int>(std::ceil(std::clamp(members, 1.0, kMost) / kRound));
}

PathShape::PathShape(const Fermions& fermions, const SamplerOptions& options)
    : members(options.population.value_or(population_for(fermions))),
      ancestors(static_cast<int>(std::ceil(
          members / std::max(guessed_variance_rate(fermions) * fermions.time.theta() / 4, 1.0)))),
      samples(std::clamp(members / 4, kSmallestPopulation, 32)),
      window(fermions.time.window()),
      back(fermions.time.projection),
      release(static_cast<int>(std::round(options.release.value_or(0) / fermions.time.dtau))),
      memory(sweeps_in_memory(fermions)),
      memory_of_energy(sweeps_in(options.is_pilot ? kMemoryOfPilot : kShortestMemory, fermions)),
      memory_of_others(options.is_pilot ? memory_of_energy : memory) {
  constexpr double kScatterInLeg = 0.6;  // of the logarithm of a weight
  constexpr double kLongestLeg = 0.25;
  constexpr double kLogCondition = 14;
  constexpr int kMostSlices = 32;
  // A release has at most half of the walk's steps, and a quarter of a large population.
  released =
      std::clamp(static_cast<int>(Index{members} * window / std::max(2 * release, 1)),
                 kSmallestPopulation, std::min(members, std::max(members / 4, kUsualMembers)));
  const double leg = std::min(kScatterInLeg / std::sqrt(energy_variance(fermions)),
                              kLongestLeg / energy_unit(fermions));
  longest_leg =
      static_cast<int>(std::min<double>(std::ceil(leg / fermions.time.dtau - 1e-9), kMostSlices));
  interval = safe_interval(fermions.growth, kMostSlices, kLogCondition);
}

std::vector<int> PathShape::legs_of(int slices) const {
  std::vector<int> legs(ceil_div(slices, longest_leg));
  const int count = static_cast<int>(legs.size());
  for (int k = 0; k < count; ++k) legs[k] = Range::share(slices, k, count).count;
  return legs;
}

}  // namespace dqmc
