// Where a run starts from.
#pragma once

#include "core/io/output_file.hpp"
#include "core/parallel/ranks.hpp"
#include "core/run/run_state.hpp"

namespace dqmc {

// The run in config.output, with the keys that may change taken from the config. InputError if the
// file holds anything else.
RunRecord stored_run(const Config& config);

// That run, or a new one if there is no file. A damaged file gives way to the checkpoint before.
RunRecord open_run(const Backend& backend, Placement placement, const Config& config,
                   const OutputFile& output);

}  // namespace dqmc
