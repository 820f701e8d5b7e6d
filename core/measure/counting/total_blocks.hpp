// A total as a constant and a sum of independent parts Σ λ_k n_k, each in the eigenvectors of its
// own one-body matrix.
#pragma once

#include "core/measure/counting/density_matrix.hpp"
#include "core/measure/options.hpp"

namespace dqmc {

struct TotalBlock {
  std::vector<ComputedMode> modes;
  std::vector<double> levels;    // none is 0
  std::vector<Complex> vectors;  // [levels, modes]; empty if the modes are those
  int copies;
};

struct TotalBlocks {
  double constant = 0;
  std::vector<TotalBlock> blocks;

  // With a G that is real, conjugating it changes nothing.
  TotalBlocks(const Fermions& fermions, const TotalOptions& total, bool has_real_green);

  // Whether it would have no block. This is quick.
  static bool is_constant(const Fermions& fermions, const TotalOptions& total);
  [[nodiscard]] bool is_complex() const;
  // All that the total can be, if those are evenly spaced and not too many; otherwise none.
  [[nodiscard]] std::vector<double> values() const;

  static constexpr int kMostValues = 4097;
};

}  // namespace dqmc
