#pragma once

#include "core/path/family_trees.hpp"

namespace dqmc {

// Carries the trial state back along the paths of some walkers, and shows the Green's functions
// between that and their ancestors at the two ends of the window.
template <class Scalar>
class BackPropagation {
 public:
  BackPropagation(const WalkerSetting& setting, const PathShape& shape, const Fermions& fermions,
                  Stepper<Scalar>& stepper);

  // `walkers` and `holders` are from FamilyTrees::grow() up to the window's end. Returns the mean
  // modulus of the weights of each population's samples.
  std::vector<double> show(const Sweep& sweep, const std::vector<double>& population_weights,
                           FamilyTrees<Scalar>& trees, Determinants<Scalar>& walkers,
                           const std::vector<int>& holders);

  // As Populations has them.
  void collect_density();
  [[nodiscard]] std::vector<std::vector<Complex>> density() const;

 private:
  // Of one sample of each population, whose ancestors are in right_.
  GreenView<Scalar> view(int l, int sample);

  const WalkerSetting& setting_;
  const PathShape& shape_;
  Stepper<Scalar>& stepper_;
  ListedCopy copy_;
  MatrixBatch batch_;          // of the Green's functions
  Determinants<Scalar> left_;  // [samples, populations]
  Determinants<Scalar> right_;
  Buffer<Scalar> green_;
  Buffer<Scalar> overlaps_;  // and their inverses
  Buffer<Scalar> solved_;
  Buffer<LogDeterminant<Scalar>> determinants_;
  Buffer<LogDeterminant<Scalar>> units_;
  Buffer<Scalar> factors_;
  Buffer<Scalar> green_sum_;  // weighted; empty unless it is collected
  double weight_of_sum_ = 0;
};

}  // namespace dqmc
