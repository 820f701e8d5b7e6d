// The pieces of stable products; stable_products.hpp has the notation.
#pragma once

#include "core/backend/backend.hpp"
#include "core/backend/pivot_block.hpp"
#include "core/stabilize/product.hpp"

namespace dqmc {

// Replaces a Gram matrix R†R by R⁻¹, and keeps the diagonal of R. Any invertible R preserves a
// product, so a shift and a floor may stand in for what rounding has destroyed. One team a matrix.
template <class Scalar>
struct InvertCholesky {
  static constexpr int kMostLanes = kIsComplex<Scalar> ? kManyBlockLanes : kFewBlockLanes;
  Matrices<Scalar> gram;
  Matrices<double> diagonal;  // one column

  [[nodiscard]] TeamLaunch launch() const {
    return {gram.count, kMostLanes, block_scratch_bytes<Scalar>() + kLargestBlock * Index{8}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index matrix, void* scratch) const {
    constexpr double kShift = 0x1p-48;
    using PivotBlock =
        typename Team::template PivotBlock<Scalar, kMostLanes, Elimination::kTriangular>;
    const int size = gram.rows;
    auto* pivots = static_cast<double*>(scratch);
    PivotBlock block(pivots + kLargestBlock);
    block.fill(size, [&](int i, int j) { return (i == j ? 1 + kShift : 1) * gram(matrix, i, j); });
    team.each(size, [&](Index i) {
      pivots[i] = kShift * real(gram(matrix, static_cast<int>(i), static_cast<int>(i)));
    });
    PivotBlock::each_step(size, [&](auto step) {
      block.publish(step);
      team.sync();
      const double pivot = fmax(real(block.pivot(step)), pivots[step.index]);
      if (team.leads()) diagonal(matrix, step.index, 0) = pivot;
      block.eliminate(step, from_real<Scalar>(1 / pivot));
    });
    team.sync();
    team.each(size, [&](Index i) {
      double& own = diagonal(matrix, static_cast<int>(i), 0);
      own = sqrt(own);
      pivots[i] = 1 / own;
    });
    team.sync();
    block.drain(0, size, [&](int i, int j, Scalar value) {
      gram(matrix, i, j) = pivots[j] * (i < j ? value : from_real<Scalar>(i == j ? 1 : 0));
    });
  }
};

// The scale after a QR, from the one before and the diagonal of R. One team a matrix.
template <class Scalar>
struct ScaleAfterQr {
  int n;
  const double* diagonal;
  const ProductScale<Scalar>* before;
  ProductScale<Scalar>* after;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index matrix, void* /*scratch*/) const {
    double sum = 0;
    double highest = -HUGE_VAL;
    double lowest = HUGE_VAL;
    team.each(n, [&](Index i) {
      const double value = log(diagonal[matrix * n + i]);
      sum += value;
      highest = fmax(highest, value);
      lowest = fmin(lowest, value);
    });
    sum = team.sum(sum);
    highest = team.max(highest);
    lowest = -team.max(-lowest);
    if (!team.leads()) return;
    ProductScale<Scalar> scale = before[matrix];
    scale.inverse_of_c.log_abs += sum;
    scale.spread = fmax(scale.spread, fabs(sum) < HUGE_VAL ? exp(highest - lowest) : HUGE_VAL);
    after[matrix] = scale;
  }
};

// Between u s v† and A = u · small, C = v / big, where s = big · small and big = max(s, 1). One
// element for each element of u.
template <class Scalar>
struct ConvertFactors {
  bool to_basis;
  Matrices<Scalar> basis;
  const double* log_s;
  Scalar* u;
  Scalar* v;
  double* log_column_scale;  // of u, when it comes from the basis

  DQMC_KERNEL void operator()(Index k) const {
    // Further out, a scale changes nothing but the determinant, which has the true one.
    constexpr double kLargestLog = 300;
    const int n = basis.columns;
    const Index column = k / n;
    const int i = static_cast<int>(k - column * n);
    const int j = static_cast<int>(column % n);
    const double log_small = fmax(fmin(log_s[column], 0.0), -kLargestLog);
    const double log_big = fmin(fmax(log_s[column], 0.0), kLargestLog);
    Scalar& a = basis(column / n, i, j);
    Scalar& c = basis(column / n, n + i, j);
    if (to_basis) {
      a = exp(log_small) * u[k];
      c = exp(-log_big) * v[k];
    } else {
      u[k] = a;
      v[k] = exp(log_big) * c;
      if (i == 0) log_column_scale[column] = log_s[column] - log_small;
    }
  }
};

// One element for each matrix.
template <class Scalar>
struct ScaleAfterSvd {
  int n;
  const double* log_s;
  const LogDeterminant<Scalar>* of_v;
  ProductScale<Scalar>* after;

  DQMC_KERNEL void operator()(Index matrix) const {
    double sum = 0;
    for (Index i = 0; i < n; ++i) sum += fmax(log_s[matrix * n + i], 0.0);
    after[matrix] = {{sum, conj(of_v[matrix].phase)}, 0};
  }
};

// From det K to det M, and the largest spread behind it. One element for each matrix.
template <class Scalar>
struct IncludeScales {
  const ProductScale<Scalar>* left;
  const ProductScale<Scalar>* right;
  LogDeterminant<Scalar>* determinants;
  double* spreads;

  DQMC_KERNEL void operator()(Index k) const {
    const auto [log_abs, phase] = determinants[k];
    determinants[k] = {log_abs + left[k].inverse_of_c.log_abs + right[k].inverse_of_c.log_abs,
                       phase * conj(left[k].inverse_of_c.phase) * right[k].inverse_of_c.phase};
    spreads[k] = fmax(left[k].spread, right[k].spread);
  }
};

}  // namespace dqmc
