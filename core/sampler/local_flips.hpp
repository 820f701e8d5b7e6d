#pragma once

#include "core/field/continuous_field.hpp"
#include "core/field/discrete_field.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// Proposes to flip each value of the field and of any Ising spin once: the update of Blankenbecler,
// Scalapino and Sugar, with the changes of G delayed.
class LocalFlips final : public Update {
 public:
  LocalFlips(const Fermions& fermions, const DiscreteField& field,
             std::shared_ptr<const SpinPlan> spins = nullptr);

  [[nodiscard]] std::vector<Statistic> statistics() const override;
  [[nodiscard]] Step bind(Walkers& walkers) const override;
  void warn_of_means(const EstimateOf& estimate, Warnings& warnings) const override;

 private:
  static constexpr Column kLocalAcceptance{"local_acceptance"};
  static constexpr Column kSpinAcceptance{"spin_acceptance"};

  double proposals_;  // of a walker's sweep
  std::shared_ptr<const SpinPlan> spins_;
  double spin_proposals_;
};

}  // namespace dqmc
