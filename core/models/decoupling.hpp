// Chooses the fields for a Hamiltonian, and the matrices that must be computed.
#pragma once

#include <string>
#include <vector>

#include "core/models/symmetry.hpp"

namespace dqmc {

struct Decoupling {
  Channels channels;
  Slice slice;
  Symmetry symmetry;

  // Of its update, in any unit.
  [[nodiscard]] double cost_of_pivot() const;
};

// The first choice that is free of a sign problem at this μ, or else the one that tends to have the
// best sign. A channel that the options name is kept. Throws Refusal.
Decoupling choose_decoupling(const Hamiltonian& hamiltonian, const DecouplingOptions& options,
                             TimeGrid time, double mu, std::optional<double> tuned_density);

// The same, but with every field centred on half filling, and every symmetry used.
Decoupling first_protected(const Hamiltonian& hamiltonian, const DecouplingOptions& options,
                           TimeGrid time, double mu, bool tunes_mu);

// As Model::decouplings.
std::vector<DecouplingChoice> protected_decouplings(const Hamiltonian& hamiltonian,
                                                    const DecouplingOptions& options, TimeGrid time,
                                                    double mu, std::optional<double> tuned_density);

// The sectors, the layers and all else that follows from the slice. Returns the fields.
std::pair<DiscreteField, std::vector<ContinuousField>> set_up_fermions(Decoupling decoupling,
                                                                       Fermions& fermions);

// For `dqmc check`.
std::vector<std::string> explain(const Decoupling& decoupling, const Hamiltonian& hamiltonian);

}  // namespace dqmc
