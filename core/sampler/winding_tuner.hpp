#pragma once

#include <algorithm>
#include <cmath>

#include "core/base/scalar.hpp"

namespace dqmc {

// Where windings are tried. Without patches, the lattice is its own single one.
struct WindingPlaces {
  int bonds;
  int patches = 1;
  int most_rounds = 1;
};

// What warm-up finds out about the windings of a compact field, and what follows from it. A move
// has some rounds on each patch, and a round has some trials.
struct WindingTuner {
  static constexpr double kTargetAcceptance = 0.55;

  double log_trials = std::log(160.0);
  double log_rounds = 0;   // below 0, it shortens the one round
  double rate = 1;         // the share of the trials that lasts; 1 until it is known
  double trials_made = 0;  // by each walker

  [[nodiscard]] int trials() const { return count_of(log_trials + std::min(log_rounds, 0.0)); }
  [[nodiscard]] int rounds() const { return count_of(log_rounds); }

  // Where windings are common, those of a bond change about once in 300 trials. Rare ones decay
  // sooner, and matter less.
  [[nodiscard]] double trials_to_settle(WindingPlaces places) const {
    constexpr double kForBond = 1500;
    constexpr double kCommon = 1e-3;
    return places.bonds * kForBond * std::min(rate / kCommon, 1.0);
  }

  // More would outweigh the trajectories, which let the field relax round each new winding.
  [[nodiscard]] int moves(WindingPlaces places) const {
    const double most = std::clamp(places.bonds / 4.0, 1.0, 20.0);
    return static_cast<int>(std::clamp(std::ceil(rounds_in_sweep(places) / rounds()), 1.0, most));
  }

  // A sweep's means over the walkers.
  struct Seen {
    int moves;
    double acceptance;
    double acceptance_of_rounds;
    double lasting_trials;
  };

  // More trials than the limit would only turn the same few bonds again.
  void learn(Index sweep, WindingPlaces places, Seen seen) {
    constexpr double kMemory = 0.7;
    const double made = static_cast<double>(seen.moves) * trials() * rounds() * places.patches *
                        (places.patches > 1 ? std::max(seen.acceptance, 0.1) : 1);
    rate = (sweep > 0 ? kMemory * rate : 0) +
           (sweep > 0 ? 1 - kMemory : 1) * seen.lasting_trials / made;
    trials_made += made;
    const auto follow = [&](double& log_count, double acceptance, double least, double most) {
      log_count += 2 * (acceptance - kTargetAcceptance) / std::sqrt(static_cast<double>(sweep + 1));
      log_count = std::clamp(log_count, least, std::log(std::max(most, 1.0)));
    };
    if (log_rounds >= 0)
      follow(log_trials, seen.acceptance_of_rounds, 0, std::min(32.0 * places.bonds, 1024.0));
    if (places.patches > 1)
      follow(log_rounds, seen.acceptance, -log_trials,
             std::min<double>(places.most_rounds, std::ceil(rounds_in_sweep(places))));
  }

 private:
  static int count_of(double logarithm) {
    return std::max(static_cast<int>(std::lround(std::exp(logarithm))), 1);
  }
  // Of the rounds, which the test of the whole lattice lets through.
  static double kept_share(WindingPlaces places) {
    return places.patches > 1 ? kTargetAcceptance : 1;
  }
  [[nodiscard]] double rounds_in_sweep(WindingPlaces places) const {
    constexpr double kSweepsToSettle = 24;
    return trials_to_settle(places) / kSweepsToSettle / trials() / places.patches /
           kept_share(places);
  }
};

}  // namespace dqmc
