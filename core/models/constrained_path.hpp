#pragma once

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// Gives a model the constrained path as its sampler, once its fermions have their layers.
void set_up_path(const ModelInput& input, const Hamiltonian& hamiltonian,
                 const std::shared_ptr<Fermions>& fermions, DiscreteField field,
                 const DecouplingOptions& options, bool is_protected, Model& model);

}  // namespace dqmc
