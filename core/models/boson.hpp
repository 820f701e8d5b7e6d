#pragma once

#include <memory>
#include <string>
#include <vector>

namespace dqmc {

// One degree of freedom in every cell. H has −field σ^x of a spin, and P²/(2 mass) of a scalar.
struct Boson {
  std::string name;
  bool is_spin;
  double field = 0;
  double mass = 1;
};

// Σ_{i<j} v_ij (n_i − N/2)(n_j − N/2).
struct LongRange {
  std::string text;                              // of the formula, in YAML
  std::shared_ptr<const std::vector<double>> v;  // [sites, sites], with 0 on the diagonal
};

}  // namespace dqmc
