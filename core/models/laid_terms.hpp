// The sum of model.terms over their cells, in normal order.
#pragma once

#include "core/models/model.hpp"
#include "core/models/two_body.hpp"

namespace dqmc {

// Without its constant.
struct LaidTerms {
  OneBody one_body;  // for the tracked flavours
  TwoBody two_body;

  // strength · (n_i − N/2)(n_j − N/2)
  void add_density_product(Bond sites, double strength, int flavors);
};

// Throws Refusal if the sum is not Hermitian, or tells more than two flavours apart.
LaidTerms lay_terms(const Lattice& lattice, const ModelOptions& options);

}  // namespace dqmc
