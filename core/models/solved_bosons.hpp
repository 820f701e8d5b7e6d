// Scalars and the long-range field under pseudofermions. The modes of one computed matrix become
// the sites of a plain slice, and each operator that a field multiplies joins its gates and its
// diagonal.
#pragma once

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// Returns false if the model has no such form, unless the config asks for it; that throws Refusal.
bool set_up_solved_bosons(const Hamiltonian& hamiltonian, const ModelInput& input,
                          const std::shared_ptr<Fermions>& fermions, Model& model);

}  // namespace dqmc
