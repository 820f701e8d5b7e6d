#pragma once

#include <vector>

#include "core/models/model.hpp"

namespace dqmc {

// Those of model.fields, and then the splittings between each orbital's two spins.
std::vector<ModelTerm> fields_of(const Lattice& lattice, const ModelOptions& options);

}  // namespace dqmc
