// The constrained path. Each of a run's chains is a population of weighted Slater determinants,
// which are combed among themselves, so the chains are independent and their scatter is an honest
// error. A comb takes the population's growth out of the weights, which alone would bias all means
// by 1/members. So each population counts for its growth over the last sweeps (Hetherington, 1984).
#pragma once

#include "core/field/discrete_field.hpp"
#include "core/path/path_shape.hpp"
#include "core/sampler/walkers.hpp"

namespace dqmc {

constexpr Column kEffectiveWalkers{"effective_walkers"};
constexpr Column kConstraintRate{"constraint_rate"};
constexpr Column kWeightVariance{"population_variance"};
constexpr Column kDeadPopulation{"dead_population"};

// How a population's sums for mixed estimates lie. The first row is of the sweep, and the others
// are of the start of its release and of each later point.
struct MixedSums {
  static constexpr int kRows = 2 + kReleasePoints;
  static constexpr int kWeight = 0;
  static constexpr int kModulus = 1;  // of the weight
  static constexpr int kFirstEnergy = 2;

  int energies = 0;

  [[nodiscard]] int columns() const { return kFirstEnergy + energies; }
  [[nodiscard]] Index size() const { return Index{kRows} * columns(); }
};

class Populations : public ChainContents {
 public:
  // From the Green's functions of turn() walkers, the real parts of the energies of each.
  using EnergyMeter = std::function<std::vector<double>(const AnyGreenView&)>;

  // Advances the walkers by the window. If it has an observer, it also back-propagates and
  // releases them.
  virtual void sweep(const Sweep& sweep, Outcomes& outcomes) = 0;

  [[nodiscard]] virtual int turn() const = 0;
  virtual void measure_with(MixedSums layout, EnergyMeter meter) = 0;
  // Of each population, in the last sweep that had an observer.
  [[nodiscard]] virtual const std::vector<double>& mixed_sums() const = 0;

  // From now on each measured sweep adds to the next.
  virtual void collect_density() = 0;
  // The back-propagated density matrix at the window's end. It is of this rank, and for each
  // computed matrix.
  virtual std::vector<std::vector<Complex>> density() = 0;
};

// The field and the rules must outlive them.
std::shared_ptr<Populations> make_populations(Walkers& walkers, const DiscreteField& field,
                                              const PathRules& rules);

}  // namespace dqmc
