// A field on S^z hides the symmetry of spin rotations from each sample. Once moments order, their
// direction takes a time in proportion to the sites and slices to turn, and the correlators of S^z
// and S^x apart depend on it. Their mean over rotations does not, and at a temperature all are
// equal.
#pragma once

#include "core/results/run_record.hpp"

namespace dqmc {

// In rows of the measured observables, replaces those of both components by (zz + 2 xx)/3.
void average_spins(const ObservableSet& observables, std::span<double> rows);
// The staggered ones alone, for the rows that a run is judged by. A slow uniform S^z means walkers
// that are caught at another total spin, and that would bias the mean over rotations too.
void average_staggered_spins(const ObservableSet& observables, std::span<double> rows);

// Whether a run that has just been watched for a while should report those means in place of a
// longer warm-up.
bool should_average_spins(const RunRecord& step,
                          const std::function<std::optional<std::string>()>& find_unsettled);
// From now on, and in what it has measured.
void begin_to_average_spins(RunRecord& step);

}  // namespace dqmc
