#pragma once

#include "core/measure/catalogue.hpp"

namespace dqmc {

// Its moments and Binder ratio, and any phases and distribution. Throws Refusal.
void add_total(Catalogue& catalogue, const std::string& name, const TotalOptions& total);

}  // namespace dqmc
