// The fields on the densities: that of model.long_range, and the angles of a canonical ensemble.
#pragma once

#include "core/models/boson_system.hpp"

namespace dqmc {

void add_long_range(Hamiltonian& hamiltonian, const ModelOptions& options, BosonSystem& system);
// Their total, or one for each flavour. Throws Refusal.
void add_fixed_numbers(Hamiltonian& hamiltonian, const std::vector<int>& numbers,
                       BosonSystem& system);

}  // namespace dqmc
