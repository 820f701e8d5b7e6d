// From the terms that a user types to an operator in each cell. On a bond table, each site is a
// cell.
#pragma once

#include "core/lattice/lattice.hpp"
#include "core/measure/cell_operator.hpp"
#include "core/measure/operator.hpp"

namespace dqmc {

// amplitude · c†_i S c_j + h.c., or for a pair amplitude · c_i c_j. Site i is orbital `from` of the
// cell `at` from the operator's own, and j is orbital `to` of the cell `offset` further on.
struct OperatorTerm {
  int from = 0;
  int to = 0;
  Offset at{};
  Offset offset{};
  Complex amplitude{1, 0};
  SpinMatrix spin = SpinMatrix::kIdentity;
  std::optional<std::array<int, 2>> pair;  // its two flavours
};

Crystal cells_of(const Lattice& lattice);

// The boundaries' phase if the term's two ends are one site, which a thin lattice may make them.
std::optional<Complex> phase_on_one_site(const Lattice& lattice, const OperatorTerm& term);

// Without its text. In a magnetic field, each hop has the Peierls phase of the first cell.
OperatorDefinition sum_of_terms(const Lattice& lattice, const std::vector<OperatorTerm>& terms);
bool is_hermitian(const Lattice& lattice, int flavors, const OperatorDefinition& definition);

struct UserOperator {
  Operator op;
  // It is absent from a cell where any term crosses an open edge.
  std::function<bool(int cell)> exists;
  int cells_with_it;
  // If either holds, a real Hamiltonian gives it real correlators.
  bool is_real;
  bool is_imaginary;
};

// In a magnetic field, the copy in each cell is a magnetic translation of the first. So products
// and sums of definitions stay right, but their shifts only if they leave each site its charge.
UserOperator expand(const Lattice& lattice, const OperatorDefinition& definition);

}  // namespace dqmc
