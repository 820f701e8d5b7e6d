#pragma once

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

// Sets config.lattice and config.square. Table files are looked for in config.folder.
void read_lattice(const Value& section, Config& config);

}  // namespace dqmc
