// Correlators for lattices without the symmetry of translation. Both throw Refusal.
#pragma once

#include "core/measure/catalogue.hpp"

namespace dqmc {

// NAME_ij, for each two anchors.
void add_site_resolved(Catalogue& catalogue, const std::string& name, const Probe& probe);
// NAME_d, by displacements that do not wrap along an open direction.
void add_unwrapped(Catalogue& catalogue, const std::string& name, const Probe& probe);

}  // namespace dqmc
