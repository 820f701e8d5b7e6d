#pragma once

#include <span>
#include <vector>

#include "core/lattice/lattice.hpp"

namespace dqmc {

// Λ⁻², Λ⁻¹, Λ and Λ² for each graph, where Λ = exp(−dτ K/2). The graphs differ in their hoppings
// alone, which a real Scalar needs to be real. The cost does not depend on how far those reach.
template <class Scalar>
std::vector<Scalar> hopping_exponentials(std::span<const Lattice> graphs, double dtau);

}  // namespace dqmc
