#pragma once

#include "core/measure/catalogue.hpp"

namespace dqmc {

// The trial state is as good as the ground state on one side of H. So the energies become mixed
// estimates, which have far less noise than back-propagated ones, and get released twins.
void use_mixed_energies(Catalogue& catalogue, double release);

}  // namespace dqmc
