// In a gauge field det M = Π λ, with real λ that pass through 0. Exact forces are those of a guide,
// whose fermions have a mass m of opposite sign on the two sublattices. That turns det M into about
// Π (λ + i m), which has no zeros. If the run reweights, the chain follows the guide itself, and
// each sample counts by the true weight over the guide's.
#pragma once

#include "core/sampler/update.hpp"

namespace dqmc {

struct GuideMass {
  double log_share = 0;  // of the largest squared mass

  // Minus the logarithm of a sample's weight grows as its square, and the largest one makes that
  // about 1 if the fermions are free.
  [[nodiscard]] double value(const Fermions& fermions) const;
  // The same mass, for another lattice.
  [[nodiscard]] GuideMass moved(const Fermions& from, const Fermions& to) const {
    return {log_share + 2 * std::log(value(from) / value(to))};
  }
};

// The part of a sampler that tunes and stores it.
std::shared_ptr<const ChainPart> guide_tuning();

std::unique_ptr<Determinant> guided_weight(Walkers& walkers);

}  // namespace dqmc
