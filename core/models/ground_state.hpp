// The particles and the trial state of a ground state.
#pragma once

#include "core/models/eigenbasis.hpp"
#include "core/models/hamiltonian.hpp"

namespace dqmc {

// Throws Refusal.
Projected projected_from(const Hamiltonian& hamiltonian, const GroundStateOptions& options);

// The one-body terms, and changes of them that lift more and more degeneracies.
std::vector<OneBody> liftings_of(const Hamiltonian& hamiltonian);

// For each matrix of the layout. Unless it is given, the one-body terms are followed by changes of
// them that lift a degeneracy.
TrialState trial_state_of(const Hamiltonian& hamiltonian, const Projected& projected,
                          ModeLayout layout);

// For `dqmc check`.
std::string explain(const Projected& projected);

}  // namespace dqmc
