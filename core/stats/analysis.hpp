#pragma once

#include <filesystem>
#include <string>
#include <vector>

#include "core/run/run_state.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {

struct MoveRate {
  std::string name;
  std::int64_t proposed;
  std::int64_t accepted;
};

struct Analysis {
  ObservableSet observables;
  Estimates estimates;  // of no blocks if nothing is measured yet
  Index samples = 0;
  Index walkers = 0;
  std::vector<MoveRate> moves;
  double largest_wrap_error = 0;
  std::vector<std::string> warnings;
};

// Merges runs of the same physics. `names` label them in messages.
Analysis analyze(const std::vector<RunRecord>& runs, const std::vector<std::string>& names);

}  // namespace dqmc
