#pragma once

#include "core/measure/catalogue.hpp"

namespace dqmc {

// The density matrix of pairs at rest, and the share of its largest eigenvalue. Throws Refusal.
void add_condensate(Catalogue& catalogue);

}  // namespace dqmc
