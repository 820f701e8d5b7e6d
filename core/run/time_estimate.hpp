#pragma once

#include "core/backend/backend.hpp"
#include "core/config/config.hpp"

namespace dqmc {

// The seconds that one rank takes for all the sweeps of a planned run, from a trial of about
// `budget` seconds. Where whole sweeps don't fit in that, it scales up from fewer slices.
double estimate_seconds(Backend& backend, const Config& planned, double budget);

}  // namespace dqmc
