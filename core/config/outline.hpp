#pragma once

#include "core/config/config.hpp"

namespace dqmc {

// Reads and checks the couplings, the lattice, the time and `run`, which is fast. The model and the
// algorithm are those of `like`, so the result can be named and compared, but not run.
Config read_outline(const Value& typed, const Config& like);

}  // namespace dqmc
