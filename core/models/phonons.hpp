#pragma once

#include "core/measure/user_operator.hpp"
#include "core/models/model.hpp"

namespace dqmc {

// ω b†b + g (b + b†)(O − shift), with a mode at each anchor that has the operator.
struct PhononFamily {
  Operator op;
  double shift;
  double omega;
  double g;
  std::vector<int> mode_at;  // each anchor, or −1; as links, which follow those of any bosons
};

// Those of the model's type, and then those of model.phonons. Throws Refusal.
std::vector<PhononFamily> phonon_families(const Lattice& lattice, const ModelOptions& options);

// X = b + b† at each anchor, from its mode.
Operator displacement_operator(const std::vector<int>& mode_at);
// The family's terms of H.
Operator phonon_energy(const PhononFamily& family);

void declare_phonon_observables(Catalogue& catalogue, const std::vector<PhononFamily>& families);

}  // namespace dqmc
