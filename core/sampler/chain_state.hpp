// What the updates carry from sweep to sweep, besides the field.
#pragma once

#include <vector>

#include "core/sampler/bridge_tuner.hpp"
#include "core/sampler/density_tuner.hpp"
#include "core/sampler/drift_watch.hpp"
#include "core/sampler/step_tuner.hpp"
#include "core/sampler/winding_tuner.hpp"
#include "core/stabilize/interval_tuner.hpp"

namespace dqmc {

// Of each kind of global move.
struct MoveCounts {
  std::vector<std::int64_t> proposed;
  std::vector<std::int64_t> accepted;
};

// For each component of the field, of the sign of its sum over τ. Empty if the sampler has no such
// moments.
struct MomentCounts {
  std::int64_t sweeps = 0;
  std::vector<std::int64_t> turns;
  std::vector<std::int64_t> sweeps_up;
};

// Counted after warm-up, over all walkers.
struct Diagnostics {
  MoveCounts moves;
  MomentCounts moments;
  std::int64_t trajectories = 0;
  std::int64_t abandoned = 0;
  std::int64_t negative_determinants = 0;  // among the measured fields
  double largest_wrap_error = 0;
  double wrap_error_sum = 0;
  std::int64_t wrap_errors = 0;       // one for each walker and pass
  std::int64_t jacobi_fallbacks = 0;  // sweeps of one walker, in warm-up too

  // G is large next to a zero of the determinant, so a rare pass has a large error under any
  // interval. It changes a decision or two, which biases nothing that a run could resolve.
  static constexpr double kCountedWrapError = 1e-4;

  void add_wrap_error(double error) {
    largest_wrap_error = std::max(largest_wrap_error, error);
    wrap_error_sum += std::min(error, kCountedWrapError);
    ++wrap_errors;
  }
  [[nodiscard]] double mean_wrap_error() const {
    return wrap_error_sum / static_cast<double>(std::max<std::int64_t>(wrap_errors, 1));
  }
  // In a typical pass, or in one of a hundred; but a short run may have two by chance.
  [[nodiscard]] bool has_large_wrap_errors() const {
    constexpr double kLargeMean = 1e-6;
    const auto passes = static_cast<double>(wrap_errors);
    return wrap_error_sum > kLargeMean * passes + std::min(2.0, passes / 4) * kCountedWrapError;
  }
};

// What a projection leaves of excited states, where the system is so small that this is known.
struct ProjectionRemainder {
  double energy = 0;        // of one site
  double enough_theta = 0;  // infinite if the trial state does not overlap the ground state
};

// What warm-up, or the search before it, finds. Every rank has the same.
struct Tuning {
  StepTuner step;
  IntervalTuner interval;
  DensityTuner density;
  WindingTuner windings;
  DriftWatch action;
  BridgeTuner bridge;
  ProjectionRemainder remainder;
};

struct ChainState {
  Tuning tuning;
  Diagnostics diagnostics;
};

}  // namespace dqmc
