// What a constrained path finds out by short runs, before it begins.
#pragma once

#include "core/results/run_record.hpp"
#include "core/run/memory_plan.hpp"

namespace dqmc {

// The best of several trial states, each improved by its own density matrix; empty for the usual
// one. The choice depends neither on the run's grid in τ, nor on its seed or its length.
std::optional<ChosenTrial> self_consistent_trial(Backend& backend, const Config& config);

// For the trial state that it has: how fast its weights scatter, and how long a release can be.
void survey_path(Backend& backend, RunRecord& record);
// Gives it the population and the release that follow from such a survey, unless the config has
// them.
void size_path(RunRecord& record, const RunRecord& surveyed);

}  // namespace dqmc
