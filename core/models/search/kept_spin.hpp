// A trial state may turn spins though no slice of the Hamiltonian does. The walkers of a
// constrained path then keep one total Sz, and this is where it comes from.
#pragma once

#include "core/models/search/mean_field.hpp"

namespace dqmc {

// Whether they keep it, and no symmetry makes the least Sz as good as any other.
bool has_choice_of_spin(const Hamiltonian& hamiltonian, const OneBody& trial);
// The whole number that is nearest to the state's mean.
int particles_down_in(const AllTerms& terms, const ChosenTrial& trial);
// The state in the uniform field that makes this number its mean. Empty if no field does.
std::optional<ChosenTrial> with_particles_down(const AllTerms& terms, const ChosenTrial& trial,
                                               int down);

// If there is that choice, it offers `wins` the neighbouring values for as long as it takes them.
void offer_other_spins(const ModelInput& input, const ChosenTrial& trial,
                       const std::function<bool(const ChosenTrial&)>& wins);

}  // namespace dqmc
