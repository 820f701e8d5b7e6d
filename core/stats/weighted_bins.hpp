// Each sample may have a weight. A file holds such bins with that weight's mean scaled to
// 1, so that they read, and merge, like any others.
#pragma once

#include "core/measure/observables.hpp"
#include "core/stats/bins.hpp"

namespace dqmc {

// 1 if there is no such weight.
double mean_sample_weight(const ObservableSet& observables, const Bins& bins);
void divide_sample_weights(const ObservableSet& observables, double divisor, Bins& bins);
// Undoes that exactly, if the bins had bits to spare.
void restore_sample_weights(const ObservableSet& observables, double divisor, Bins& bins);

}  // namespace dqmc
