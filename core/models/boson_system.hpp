#pragma once

#include "core/models/hamiltonian.hpp"

namespace dqmc {

struct BosonSystem {
  std::vector<Boson> kinds;
  std::vector<double> couplings_at;
  std::vector<std::string> explanation;
};

void add_bosons(Hamiltonian& hamiltonian, const ModelOptions& options);
std::vector<Operator> boson_energies(const Lattice& lattice, const ModelOptions& options);

}  // namespace dqmc
