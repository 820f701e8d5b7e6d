// The trial state that a run's search chose, in its results file.
#pragma once

#include "core/config/config.hpp"
#include "core/io/hdf5.hpp"

namespace dqmc {

constexpr const char* kTrialPath = "/state/chosen_trial";

// Both do nothing for the usual trial state.
void write_trial(Hdf5Writer& file, const Config& config);
void read_trial(const Hdf5Reader& file, Config& config);

}  // namespace dqmc
