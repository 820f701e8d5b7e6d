// What a run decides about itself after a sweep. docs/steering.md gives the reasons.
#pragma once

#include "core/results/run_record.hpp"

namespace dqmc {

enum class Refinement : std::uint8_t { kNone, kSteps, kTheta, kCouplings, kDecoupling };

// A change that drops what has been measured, and that every rank must follow. It has at most one
// of these.
struct Turn {
  Index warmup = 0;
  int walkers = 0;
  Refinement refinement = Refinement::kNone;
  DecouplingRace race;  // after a change of the decoupling

  [[nodiscard]] bool is_made() const { return warmup > 0 || needs_new_walkers(); }
  [[nodiscard]] bool needs_new_walkers() const {
    return walkers > 0 || refinement != Refinement::kNone;
  }
};

struct Course {
  Turn turn;
  std::string reason;           // for that, as a sentence
  std::optional<Index> sweeps;  // a new plan, which holds if there is no turn
  std::string status;           // of the targets
  std::string doubt;            // a warning that stays with the runs
};

// These two are for a run, or for all replicas of a ladder, on the leading rank. The first comes
// first, and says whether the runs should begin_to_average_spins().
bool has_slow_spins(const std::vector<const RunRecord*>& runs);
Course steer(const std::vector<const RunRecord*>& runs);

}  // namespace dqmc
