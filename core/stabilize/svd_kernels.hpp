// Scaling and sorting of columns, before and after the Jacobi sweeps. One team for each column.
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// Normalizes each column of x in place. Its old norm and scale go into log_norm; the scale is
// either e^log_scale or 2^exponent.
template <class Scalar>
struct ColumnNorms {
  int n;
  Scalar* x;
  const double* log_scale;
  const int* exponents;
  double* log_norm;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index column, void* /*scratch*/) const {
    Scalar* values = x + column * n;
    double largest = 0;
    team.each(n, [&](Index i) { largest = fmax(largest, magnitude(values[i])); });
    largest = team.max(largest);
    const double shrink = largest > 0 ? 1 / largest : 0;
    double sum = 0;
    team.each(n, [&](Index i) { sum += abs2(shrink * values[i]); });
    const double root = sqrt(team.sum(sum));
    if (largest > 0) team.each(n, [&](Index i) { values[i] = (shrink / root) * values[i]; });
    if (team.leads()) {
      log_norm[column] = log(largest * root) +
                         (exponents != nullptr ? kLn2 * exponents[column] : log_scale[column]);
    }
  }
};

// Moves the unit columns of x, and those of v, into the order of falling norm. The norms become
// log_scale, or, if exponents are asked for, a power of two and a factor on the column.
template <class Scalar>
struct SortColumns {
  int n;
  const double* log_norm;
  const Scalar* x;
  const Scalar* v;
  Scalar* sorted_x;
  Scalar* sorted_v;
  double* log_scale;
  int* exponents;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index column, void* /*scratch*/) const {
    const Index first = column - column % n;
    const double own = key(column);
    double ahead = 0;
    team.each(n, [&](Index j) {
      const double other = key(first + j);
      if (other > own || (other == own && first + j < column)) ahead += 1;
    });
    const Index place = first + static_cast<Index>(team.sum(ahead));
    const double exponent = rint(own / kLn2);
    const double factor = exponents != nullptr ? exp(fma(-exponent, kLn2, own)) : 1;
    team.each(n, [&](Index i) {
      sorted_x[place * n + i] = factor * x[column * n + i];
      sorted_v[place * n + i] = v[column * n + i];
    });
    if (!team.leads()) return;
    if (exponents != nullptr) {
      exponents[place] = static_cast<int>(exponent);
    } else {
      log_scale[place] = log_norm[column];
    }
  }

 private:
  // Finite even for a zero or NaN column, so that the places are always a permutation.
  [[nodiscard]] DQMC_KERNEL double key(Index column) const {
    return fmin(fmax(log_norm[column], -1e8), 1e8);
  }
};

}  // namespace dqmc
