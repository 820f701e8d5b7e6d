// How `dqmc check` and messages speak of terms and squares.
#pragma once

#include <span>
#include <string>

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// The normal-ordered product of these modes' ladders, as a formula seen from the first cell.
std::string text_of_product(const Lattice& lattice, int flavors, std::span<const int> modes);

// The same for strength · (O − shift)².
std::string text_of_square(const Hamiltonian& hamiltonian, const Square& square);

// A line for each of model.terms and model.interactions that was written anew.
std::vector<std::string> explain_terms(const Hamiltonian& hamiltonian, const ModelOptions& options);

// For a Hamiltonian that takes some sites for spins.
std::string remark_on_moments(const Hamiltonian& hamiltonian, TimeGrid time);

}  // namespace dqmc
