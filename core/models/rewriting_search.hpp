// Chooses among the ways to write a Hamiltonian as squares.
#pragma once

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// A protected sign comes first, and then the fewest pivots. Without one, it has the fields that
// tend to give the best sign. A channel that the sampler's options name is kept. Throws Refusal.
Hamiltonian best_written(const ModelInput& input);

}  // namespace dqmc
