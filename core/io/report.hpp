// Analyses as text.
#pragma once

#include <string>

#include "core/stats/scan_points.hpp"

namespace dqmc {

struct ReportStyle {
  std::string format = "table";   // table, json or csv
  std::vector<std::string> only;  // names of observables; empty for all
};

// The results go to standard output and the warnings to standard error. InputError if `only` has
// a name that nothing has.
void print_report(const Analysis& analysis, const ReportStyle& style = {});
// With the scanned keys as the first columns.
void print_report(const std::vector<ScanPoint>& points, const ReportStyle& style = {});

}  // namespace dqmc
