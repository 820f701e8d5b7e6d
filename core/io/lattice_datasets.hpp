#pragma once

#include "core/config/config.hpp"
#include "core/io/hdf5.hpp"

namespace dqmc {

// The groups /lattice and /axes of a results file.
void write_lattice(Hdf5Writer& file, const Config& config);

}  // namespace dqmc
