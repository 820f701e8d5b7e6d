#pragma once

#include "core/results/run_record.hpp"

namespace dqmc {

// What `dqmc analyze` will warn of in this running record's file, which it calls `name`.
std::vector<std::string> warnings_of_run(const RunRecord& record, const std::string& name);

// What an analysis reads in any case. The warnings need no more.
bool is_always_analyzed(const Observable& observable);

}  // namespace dqmc
