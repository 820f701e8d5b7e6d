#pragma once

#include "core/backend/profile.hpp"
#include "core/base/random.hpp"
#include "core/parallel/ranks.hpp"
#include "core/sampler/chain_state.hpp"
#include "core/sampler/options.hpp"
#include "core/sampler/outcomes.hpp"
#include "core/stabilize/green_view.hpp"

namespace dqmc {

// Where and how this rank's walkers run.
struct WalkerSetting {
  Backend& backend;
  Profile& profile;
  Ranks ranks;
  int walkers;
  Algorithm algorithm;
};

// The sweep in hand.
struct Sweep {
  RandomStream random;
  Index warmup;  // the run's sweeps before it measures
  const ChainState& state;
  GreenObserver observer;  // empty unless an exact measurement is due
  bool time_displaced = false;

  [[nodiscard]] bool is_warming() const { return random.sweep < warmup; }
};

// What a field counts for in a mean, where it is not drawn by its true weight W.
struct SampleWeight {
  double size = 1;     // |W| over the weight that is sampled, up to a constant
  Complex sign{1, 0};  // the phase of W
};

// The columns that are read outside the part that writes them.
constexpr Column kAcceptance{"acceptance"};  // which the progress shows
constexpr Column kWrapError{"wrap_error"};
// What a measured row counts for, unless that is 1; and the factor that it still lacks for that.
constexpr Column kSampleWeight{"bridge_weight"};
constexpr const char* kMeaningOfWeight = "mean weight of the bridge's samples, scaled to 1";
constexpr Column kRowFactor{"row_factor"};
// The same as the first of those, for a chain that is a population.
constexpr Column kPopulationWeight{"population_weight"};

}  // namespace dqmc
