#pragma once

#include "core/field/continuous_field.hpp"
#include "core/lattice/lattice.hpp"

namespace dqmc {

// A Hubbard interaction with the weight det M†M e^{−Σχ} and D = e^{χ + iφ}, for Gaussian χ and φ.
// `alpha` is the share of U that φ takes.
ContinuousField gaussian_field(const Lattice& lattice, double alpha, double roughness);

}  // namespace dqmc
