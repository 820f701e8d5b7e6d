#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// Of the upper left corner, by one thread's elimination with partial pivoting. It destroys that.
template <class Scalar, int kSide>
DQMC_KERNEL Scalar small_determinant(Scalar (&square)[kSide][kSide], int size) {
  auto product = from_real<Scalar>(1);
  for (int k = 0; k < size; ++k) {
    int best = k;
    for (int i = k + 1; i < size; ++i) best = abs2(square[i][k]) > abs2(square[best][k]) ? i : best;
    if (abs2(square[best][k]) == 0) return {};
    for (int j = k; j < size && best != k; ++j) {
      const Scalar kept = square[k][j];
      square[k][j] = square[best][j];
      square[best][j] = -kept;
    }
    product = product * square[k][k];
    const Scalar gain = reciprocal(square[k][k]);
    for (int i = k + 1; i < size; ++i) {
      const Scalar factor = square[i][k] * gain;
      for (int j = k + 1; j < size; ++j) square[i][j] = square[i][j] - factor * square[k][j];
    }
  }
  return product;
}

}  // namespace dqmc
