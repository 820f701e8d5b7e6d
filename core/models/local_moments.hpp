// A site whose number of particles is conserved, and whose U is large, is a spin. No squares keep
// the sign of J S_c·S_f with U on f alone, but −(J/4)(c†f + h.c.)² does, and differs from it only
// where f is empty or full.
#pragma once

#include "core/models/hamiltonian.hpp"
#include "core/models/laid_terms.hpp"

namespace dqmc {

// Adds that difference to each exchange with such a site. The terms are all that the Hamiltonian
// lacks. Returns the least U of those sites, or 0 if there is none.
double couple_charges_of_moments(const Hamiltonian& hamiltonian, const ModelOptions& options,
                                 LaidTerms& terms);

// About how often a moment with this U is empty or full. A projection leaves no such state.
double charged_share(double u, TimeGrid time);

}  // namespace dqmc
