#pragma once

#include "core/field/gauge_field.hpp"
#include "core/field/patches.hpp"

namespace dqmc {

// Null unless the lattice is square, periodic and so large that they pay.
std::shared_ptr<const Patches> gauge_patches(const Fermions& fermions, GaugeParameters parameters);

}  // namespace dqmc
