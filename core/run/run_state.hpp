#pragma once

#include <string>
#include <vector>

#include "core/sampler/global_moves.hpp"
#include "core/sampler/step_tuner.hpp"
#include "core/stats/bins.hpp"

namespace dqmc {

// Counted after warm-up, over all walkers.
struct Diagnostics {
  MoveCounts moves;
  std::int64_t trajectories = 0;
  std::int64_t abandoned = 0;
  std::int64_t negative_determinants = 0;  // among the measured fields
  double largest_wrap_error = 0;
  double wrap_error_sum = 0;
};

// All that a run carries from sweep to sweep; everything else is recomputed from it.
struct RunState {
  Index sweeps_done = 0;      // warm-up included
  std::vector<double> field;  // [walkers, ltrot, bonds]; empty before the start is drawn
  StepTuner tuner;
  Diagnostics diagnostics;
  Bins bins;
};

// What a results file holds.
struct RunRecord {
  Config requested;
  Config config;  // with each `auto` resolved
  std::string device;
  double seconds = 0;
  RunState state;

  [[nodiscard]] int walkers() const { return config.run.walkers.value_or(1); }
  [[nodiscard]] Index planned_sweeps() const { return config.run.warmup + config.run.sweeps; }
  [[nodiscard]] Index sweeps_after_warmup() const {
    return std::max<Index>(state.sweeps_done - config.run.warmup, 0);
  }
};

}  // namespace dqmc
