#pragma once

#include <algorithm>
#include <cmath>

#include "core/fermion/fermions.hpp"

namespace dqmc {

// A discrete field's file without it has the full shear.
constexpr const char* kLogSharePath = "/state/bridge/log_share";
// The column of a warm-up sweep's outcomes that the tuner learns from.
constexpr const char* kUnscaledWeight = "unscaled_weight";

// What warm-up finds out about the bridge. Long-range order makes G large among many modes, and
// with it F and the scatter of the samples' weights, so the first half lowers the shear. The second
// half finds the mean weight, so that bins can be of the size of their means.
struct BridgeTuner {
  double log_share = 0;  // of the largest squared shear, or mass
  double sum = 0;        // of the mean weights
  double sweeps = 0;

  [[nodiscard]] double shear(int modes) const {
    return 1.5 * std::sqrt(modes * std::exp(log_share));
  }
  [[nodiscard]] double scale() const { return sum > 0 ? sweeps / sum : 1; }

  // After warm-up sweep number `sweep`, from 0.
  void learn(int modes, Index sweep, Index warmup, double mean_weight) {
    constexpr double kAimedWeight = 0.25;
    // Up to here, the full shear gives the lightest tails.
    constexpr double kFewModes = 32;
    if (2 * sweep >= warmup) {
      sum += mean_weight;
      ++sweeps;
    } else if (sweeps == 0 && mean_weight > 0) {
      log_share += std::log(mean_weight / kAimedWeight) / std::sqrt(static_cast<double>(sweep + 4));
      log_share = std::clamp(log_share, std::min(std::log(kFewModes / modes), 0.0), 0.0);
    }
  }

  // A gauge field's bridge is a mass of the fermions. Minus the logarithm of a sample's weight
  // grows as its square, and the largest one makes that about 1 if they are free.
  [[nodiscard]] double mass(const Fermions& fermions) const {
    const double beta = fermions.time.beta();
    const double stiffness = 8 + 0.6 * beta * fermions.lattice.hopping_bound();
    return std::sqrt(std::exp(log_share) * stiffness / fermions.flavors() / fermions.modes()) /
           beta;
  }

  // It aims at a mean weight of 1/e. Small singular values may come late, with the windings, so the
  // mass follows them up to the warm-up's last quarter.
  void learn_mass(Index sweep, Index warmup, double mean_weight) {
    constexpr double kLargestMiss = 20;
    if (4 * sweep >= 3 * warmup) return;
    const double miss = std::clamp(-std::log(mean_weight), 1 / kLargestMiss, kLargestMiss);
    log_share =
        std::min(log_share - std::log(miss) / std::sqrt(static_cast<double>(sweep + 2)), 0.0);
  }
};

}  // namespace dqmc
