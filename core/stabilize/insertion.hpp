#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

enum class Side : bool { kLeft, kRight };

// A further factor in one walker's product of slices, just before slice l. It mixes two modes of
// each matrix, and has the determinant 1.
struct Insertion {
  static constexpr int kNowhere = -1;

  int l = kNowhere;
  int i = 0;
  int j = 0;
  double ii = 1, ij = 0, ji = 0, jj = 1;

  [[nodiscard]] DQMC_HOST_DEVICE Insertion inverse() const { return {l, i, j, jj, -ij, -ji, ii}; }
  [[nodiscard]] DQMC_HOST_DEVICE Insertion transposed() const { return {l, i, j, ii, ji, ij, jj}; }

  friend bool operator==(const Insertion&, const Insertion&) = default;
};

// Those of one walker share no mode. They must lie where a pass recomputes G.
struct Insertions {
  const Insertion* all = nullptr;  // [lists, count]
  int count = 0;
  int lists = 1;  // walker w has list w mod lists
  // In place of those, a positive factor for each mode at the start of every segment. It is for
  // determinants and their derivatives alone.
  const double* diagonal = nullptr;

  friend bool operator==(const Insertions&, const Insertions&) = default;
};

}  // namespace dqmc
