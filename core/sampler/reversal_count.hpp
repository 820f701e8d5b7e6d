#pragma once

#include <fmt/format.h>

#include "core/field/bosons.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// It changes nothing, but watches phonons on bonds, whose linear coupling holds for small
// displacements alone.
class ReversalCount final : public Update {
 public:
  [[nodiscard]] std::vector<Statistic> statistics() const override {
    return {{kName, "fraction of the hoppings with phonons whose sign these reverse"}};
  }

  [[nodiscard]] Step bind(Walkers& walkers) const override {
    return [&walkers](const Sweep& /*sweep*/, Outcomes& outcomes) {
      const ContinuousPart part = walkers.continuous();
      outcomes[kName] = part.bosons.share_of_reversals(part.field.data());
    };
  }

  void warn_of_means(const EstimateOf& estimate, Warnings& warnings) const override {
    constexpr double kOften = 0.05;
    if (const auto share = estimate(kName); share && share->mean > kOften) {
      warnings.push_back(
          fmt::format("phonons reverse the sign of a hopping {:.0f}% of the time; the results "
                      "are right for "
                      "this Hamiltonian, but no real bond does that, so lower g or raise omega",
                      100 * share->mean));
    }
  }

 private:
  static constexpr const char* kName = "hopping_reversals";
};

}  // namespace dqmc
