#pragma once

#include "core/lattice/crystal.hpp"

namespace dqmc {

// Leaves HoppingScale::kT on the bonds between nearest neighbours alone, as the orbitals' positions
// define them, and gives a bond of amplitude 0 to those that have none.
void mark_nearest_neighbours(Crystal& crystal);

}  // namespace dqmc
