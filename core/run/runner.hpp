#pragma once

#include <functional>

#include "core/backend/backend.hpp"
#include "core/run/run_state.hpp"

namespace dqmc {

// Starts, resumes or extends the run in config.output, until it has its sweeps, a signal comes or
// the wall time is nearly up. Returns the state that the file then holds.
// The device is opened once signals are caught and the clock runs, because that can take seconds.
RunRecord run_to_file(const Config& config,
                      const std::function<std::unique_ptr<Backend>()>& open_device);

}  // namespace dqmc
