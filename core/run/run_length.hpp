// How many sweeps a run measures. That depends on its aims and its state alone, so a run that is
// resumed ends where a straight one does.
#pragma once

#include "core/results/analysis.hpp"

namespace dqmc {

// An automatic warm-up goes no further once it has this many sweeps.
constexpr Index kLongestWarmup = 6000;

// A run judges itself four times for each doubling of its measurements. Looking more often would
// favour errors that are small by chance.
bool is_time_to_look(const RunRecord& step);

struct Outlook {
  Index sweeps;        // to plan for; no more than those made if the run may end
  std::string status;  // of the furthest target, in words
  double needed = 0;   // for its targets, whatever its limit
};

// At a time to look, from scalars_of() a run.
Outlook outlook_of(const RunRecord& scalars, const Analysis& analysis);
// At any time, for a run whose aims or warm-up have changed.
Index sweeps_to_plan(const RunRecord& record);
// For a run that will need so many for its targets: within its limit, and enough to be trusted.
Index sweeps_to_plan(const RunRecord& record, double needed);

}  // namespace dqmc
