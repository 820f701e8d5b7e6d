#pragma once

#include <string>

#include "core/models/hamiltonian.hpp"

namespace dqmc {

// Why neither of the usual symmetries protects the sign of a Hamiltonian, and what may help.
std::vector<std::string> explain_sign_problem(const Hamiltonian& hamiltonian, double mu,
                                              std::optional<double> density);

}  // namespace dqmc
