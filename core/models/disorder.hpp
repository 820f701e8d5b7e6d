#pragma once

#include <cstdint>
#include <vector>

#include "core/lattice/lattice.hpp"

namespace dqmc {

// Each width is that of a uniform distribution round 0.
struct Disorder {
  double width = 0;        // of the sites' energies
  double of_hoppings = 0;  // of what is added to a factor of 1
  double of_u = 0;
  std::int64_t seed = 1;

  // Of the energies.
  [[nodiscard]] std::vector<double> values(int sites) const;
  // Returns whether that changed the lattice.
  bool apply(Lattice& lattice) const;
};

}  // namespace dqmc
