#pragma once

#include "tests/support.hpp"

namespace dqmc::test {

using Matrix = std::vector<Wide>;  // column-major

template <class Scalar>
double difference(const Scalar* on_device, const Matrix& expected) {
  std::vector<Scalar> values(expected.size());
  device().copy(values.data(), on_device, values.size() * sizeof(Scalar));
  double worst = 0;
  for (std::size_t k = 0; k < values.size(); ++k)
    keep_worst(worst, std::abs(wide(values[k]) - expected[k]));
  return worst;
}

inline Matrix identity_matrix(Index n) {
  Matrix identity(n * n);
  for (Index i = 0; i < n; ++i) identity[i * n + i] = 1;
  return identity;
}

// Replaces the matrix by its inverse, by Gauss–Jordan elimination; returns its determinant.
inline Wide invert(Index n, Matrix& a) {
  Matrix inverse = identity_matrix(n);
  Wide determinant = 1;
  for (Index k = 0; k < n; ++k) {
    Index pivot = k;
    for (Index i = k; i < n; ++i)
      pivot = std::abs(a[k * n + i]) > std::abs(a[k * n + pivot]) ? i : pivot;
    const Wide value = a[k * n + pivot];
    determinant *= pivot == k ? value : -value;
    Matrix factors(a.begin() + k * n, a.begin() + (k + 1) * n);
    std::swap(factors[k], factors[pivot]);
    for (Matrix* m : {&a, &inverse}) {
      for (Index j = 0; j < n; ++j) {
        Wide* column = m->data() + j * n;
        std::swap(column[k], column[pivot]);
        column[k] /= value;
        for (Index i = 0; i < n; ++i) column[i] -= i == k ? 0 : factors[i] * column[k];
      }
    }
  }
  a = inverse;
  return determinant;
}

}  // namespace dqmc::test
