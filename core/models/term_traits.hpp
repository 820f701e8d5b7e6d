// What the analysis of a run must know of the operators in its model.
#pragma once

#include "core/models/model.hpp"

namespace dqmc {

// Whether the term changes the sum of the particles' positions, and so carries a current.
bool moves_particles(const Crystal& crystal, const ModelTerm& term);

// Each is a list of keys, such as model.fields.
struct TermTraits {
  std::vector<std::string> carry_current;
  // Those that may give two flavours different Green's functions, or one between them.
  std::vector<std::string> tell_flavors_apart;
  // Those that mix one-body terms among their interactions.
  std::vector<std::string> hide_one_body_terms;
};

TermTraits traits_of(const Lattice& lattice, const ModelOptions& options);

}  // namespace dqmc
