// A projection that is too short leaves the ends of the window different from its middle.
#pragma once

#include "core/measure/catalogue.hpp"

namespace dqmc {

constexpr const char* kWindowDrift = "window_drift";
// The same with less noise, where samples have weights.
constexpr const char* kNetWindowDrift = "net_window_drift";

// The scalars that its elements belong to, among a run's observables.
std::vector<std::string> drifting_scalars(const std::vector<Observable>& list);

// After all other observables. It adds nothing at a temperature, or if the window has no middle.
void add_window_drift(Catalogue& catalogue);

}  // namespace dqmc
