// An analysis as text.
#pragma once

#include <string>

#include "core/stats/analysis.hpp"

namespace dqmc {

// The scalars, and the names and shapes of the arrays.
std::string format_table(const Analysis& analysis);
std::string format_json(const Analysis& analysis);
// One row for each element: observable, index, mean, error.
std::string format_csv(const Analysis& analysis);

// To standard error.
void print_warnings(const Analysis& analysis);

}  // namespace dqmc
