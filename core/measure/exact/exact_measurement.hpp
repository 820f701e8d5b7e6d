#pragma once

#include "core/measure/channel.hpp"
#include "core/measure/measurement.hpp"
#include "core/sampler/sampler.hpp"

namespace dqmc {

// The channels' values from the exact Green's functions, slice by slice.
MeasurementPlan exact_measurement(const Sampler& sampler, const std::vector<Channel>& channels);
// The same for any batch of Green's functions, with a row of the values for each of the walkers.
std::unique_ptr<Measurement> exact_measurement(const WalkerSetting& place, const Fermions& fermions,
                                               bool is_complex,
                                               const std::vector<Channel>& channels,
                                               WalkerValues& values, int cells_in_part = 32);

}  // namespace dqmc
