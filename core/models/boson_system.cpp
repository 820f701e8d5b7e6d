#include "core/models/boson_system.hpp"

#include "core/base/error.hpp"

namespace dqmc {

void add_bosons(Hamiltonian& /*hamiltonian*/, const ModelOptions& options) {
  if (!options.bosons.empty() || options.long_range || !options.canonical.empty())
    throw Refusal("model", "no sampler takes bosons, long_range or a canonical ensemble");
}

std::vector<Operator> boson_energies(const Lattice& /*lattice*/, const ModelOptions& /*options*/) {
  return {};
}

}  // namespace dqmc
