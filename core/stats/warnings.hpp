#pragma once

#include "core/stats/analysis.hpp"

namespace dqmc {

// Each reason to doubt the analysis, with what to do about it. The gravest comes first.
std::vector<std::string> warnings_of(const MergedRuns& merged, const Analysis& analysis);

}  // namespace dqmc
