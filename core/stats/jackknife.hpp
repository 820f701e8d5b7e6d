#pragma once

#include <vector>

#include "core/measure/observables.hpp"
#include "core/stats/bins.hpp"

namespace dqmc {

// Laid out as ObservableSet::completed(). Errors are NaN with fewer than two blocks.
struct Estimates {
  std::vector<double> mean;
  std::vector<double> error;
  Index blocks = 0;
  // Whether each block is whole chains, so that autocorrelation cannot affect the errors.
  bool independent = false;
};

// Jackknife over independent runs. With 16 or more groups of walkers each group is a block; with
// fewer, groups are cut along Monte Carlo time into about 32 blocks. There must be a measurement.
Estimates estimate(const ObservableSet& observables, std::span<const Bins> runs);

// The run's bins with derived observables added, as [bins, length]. Theirs are jackknife
// pseudo-values, centred and weighted so that they are used exactly like measured bins.
std::vector<double> completed_bins(const ObservableSet& observables, const Bins& bins);

}  // namespace dqmc
