#pragma once

#include <vector>

#include "core/config/config.hpp"
#include "core/config/document.hpp"

namespace dqmc {

// The hoppings of {file: NAME_hr.dat, cutoff, spinors, spin_order}, which Wannier90 wrote. Each
// orbital's own elements, times t, are added to its energy and splitting.
std::vector<Hopping> read_wannier_file(const Value& section, const Config& config, UnitCell& cell);

}  // namespace dqmc
