#pragma once

#include <string>

#include "core/lattice/crystal.hpp"
#include "core/measure/operator.hpp"

namespace dqmc {

using SharedOperator = std::shared_ptr<const Operator>;

// ⟨later†_a(τ) earlier_b(0)⟩ for all anchors a and b, or ⟨later_a⟩ alone, and the observables that
// take its sums. Anchors are numbered cell · kinds + kind.
struct Channel {
  SharedOperator later;
  SharedOperator earlier;  // null for a mean
  bool displaced = false;
  Grid cells{1, 1};  // without a crystal, each anchor is a cell of a chain
  // Displacements wrap round these sides. They are the cells' own, or so long that nothing wraps.
  Grid span{1, 1};
  std::vector<Complex> factors;  // of each displacement; empty for all 1
  double scale = 1;              // of the four sums

  std::string correlator;  // by kinds and displacement, over the number of cells
  std::string pairs;       // for each a and b
  std::string each;        // a mean, for each anchor
  // In τ, these three are integrals.
  std::string uniform;    // over all a and b
  std::string staggered;  // the same, with the signs of their sites
  std::string local;      // over a = b
  std::string local_in_tau;
  std::string uniform_in_tau;  // which only the exact estimator has

  [[nodiscard]] int anchors() const { return later->anchors; }
  [[nodiscard]] int kinds() const { return anchors() / cells.cells(); }
};

}  // namespace dqmc
