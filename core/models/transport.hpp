#pragma once

#include "core/models/model.hpp"

namespace dqmc {

// The total currents that measure.transport asks for, and their correlators. Throws Refusal.
void declare_transport(Catalogue& catalogue, const ModelOptions& options);

}  // namespace dqmc
