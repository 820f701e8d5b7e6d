// Decouplings that all keep the sign differ in their noise, by large factors and by the observable.
// A run whose targets are far off tries each for a short while, and goes on with the cheapest.
#pragma once

#include "core/run/steering.hpp"

namespace dqmc {

// At a time to look, for a run that would need so many sweeps.
std::optional<Course> course_of_race(const RunRecord& step, double sweeps);
// For one whose warm-up is to grow: back to the best, if this one is not worth the wait.
std::optional<Course> end_of_slow_trial(const RunRecord& step, Index warmup);

// Of the decoupling with this number.
DecouplingOptions decoupling_options(const RunRecord& step, Index number);

}  // namespace dqmc
