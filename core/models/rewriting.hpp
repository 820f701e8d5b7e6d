// Writes the two-body part of a Hamiltonian as squares. It starts from the normal order, so the
// result does not depend on how that part was typed.
#pragma once

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// Adds model.terms to a Hamiltonian that has its U, V, fields and interactions. A channel that
// `asked` leaves open is the first of its list. Throws Refusal.
void rewrite(Hamiltonian& hamiltonian, const ModelOptions& options, Rewriting asked);

}  // namespace dqmc
