#pragma once

#include <algorithm>
#include <cmath>

#include "core/stabilize/options.hpp"
#include "core/stabilize/segments.hpp"

namespace dqmc {

// Finds the stabilization interval in warm-up. The wrap error grows exponentially with it, and its
// geometric mean is the target, because its largest value depends on how many walkers there are.
struct IntervalTuner {
  static constexpr double kRounding = 1e-15;
  // Longer ones save little, and leave fewer places to measure.
  static constexpr int kLongest = 10;

  double log_growth = 0;  // of the error, for each slice; 0 until the first sweep

  // The wrap error is that of G's worst element, and grows about as their number does. It stays far
  // below the 1e-6 at which a run warns.
  static double target_error(int modes) {
    return 1e-9 * std::clamp(abs2(modes / 256.0), 1.0, 30.0);
  }

  // No field needs an interval shorter than this.
  static int shortest(double growth, int ltrot) {
    constexpr double kLogCondition = 12;
    return evened_interval(std::min(safe_interval(growth, ltrot, kLogCondition), kLongest), ltrot);
  }

  // Unless the options give it.
  [[nodiscard]] int interval(const StabilizationOptions& options, const Fermions& fermions) const {
    if (options.interval) return *options.interval;
    const int ltrot = fermions.time.ltrot;
    const int least = shortest(fermions.growth, ltrot);
    if (!(log_growth > 0)) return least;
    const double affordable = std::log(target_error(fermions.modes()) / kRounding) / log_growth;
    return evened_interval(static_cast<Index>(std::clamp<double>(affordable, least, kLongest)),
                           ltrot);
  }

  static double log_excess(double wrap_error) {
    return std::log(std::clamp(wrap_error, kRounding, 1.0) / kRounding);
  }
  // From the mean of log_excess() over the walkers.
  void learn(double mean_excess, int used_interval) {
    constexpr double kMemory = 0.75;
    const double own = mean_excess / used_interval;
    log_growth = log_growth > 0 ? kMemory * log_growth + (1 - kMemory) * own : own;
  }
};

}  // namespace dqmc
