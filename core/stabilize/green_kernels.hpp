// The pieces of the stabilized Green's functions; green_functions.cpp has the formulas.
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// Multiplies each walker's matrix from the left by `count` slices in turn, from `first` in steps
// of `step` (±1). One team for a few columns, which stay in its scratch memory throughout.
template <class Scalar>
struct MultiplySlices {
  SliceOperator<Scalar> op;
  SliceForm form;
  int first;
  int count;
  int step;
  Scalar* matrices;

  [[nodiscard]] DQMC_HOST_DEVICE int columns_per_team() const {
    const int fitting = 1024 / op.ndim;
    if (fitting < 1) return 1;
    return fitting < op.ndim ? fitting : op.ndim;
  }
  [[nodiscard]] TeamLaunch launch() const {
    return {op.walkers * ceil_div(op.ndim, columns_per_team()),
            Index{columns_per_team()} * op.longest_family,
            Index{columns_per_team()} * op.ndim * Index{sizeof(Scalar)}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Index teams_per_walker = ceil_div(op.ndim, columns_per_team());
    const Index walker = item / teams_per_walker;
    const int column = static_cast<int>(item % teams_per_walker) * columns_per_team();
    const int left = op.ndim - column;
    const int columns = left < columns_per_team() ? left : columns_per_team();
    Scalar* home = matrices + (walker * op.ndim + column) * op.ndim;
    auto* work = static_cast<Scalar*>(scratch);
    team.each(Index{columns} * op.ndim, [&](Index k) { work[k] = home[k]; });
    team.sync();
    for (int k = 0; k < count; ++k) {
      apply_slice(team, op, walker, form, {work, columns, first + k * step, 0});
    }
    team.each(Index{columns} * op.ndim, [&](Index k) { home[k] = work[k]; });
  }
};

// A scale s is split as big · small, with big = max(s, 1). Neither 1/big nor small exceeds 1.
enum class ScalePart : bool { kInverseBig, kSmall };

DQMC_HOST_DEVICE double log_scale_part(ScalePart part, double log_s) {
  return fmin(part == ScalePart::kSmall ? log_s : -log_s, 0.0);
}

// The scales of the rows and of the columns of a batch of matrices.
struct TwoSidedScales {
  MatrixBatch batch;
  const double* log_row;
  const double* log_column;

  [[nodiscard]] DQMC_HOST_DEVICE double at(Index k, ScalePart row, ScalePart column) const {
    return exp(log_scale_part(row, log_row[k / batch.area() * batch.n + k % batch.n]) +
               log_scale_part(column, log_column[k / batch.n]));
  }
};

// u_u ← big⁻¹ u_u big⁻¹ + small v_v small
template <class Scalar>
struct CombineScales {
  TwoSidedScales scales;
  const Scalar* v_v;
  Scalar* u_u;

  DQMC_KERNEL void operator()(Index k) const {
    u_u[k] = scales.at(k, ScalePart::kInverseBig, ScalePart::kInverseBig) * u_u[k] +
             scales.at(k, ScalePart::kSmall, ScalePart::kSmall) * v_v[k];
  }
};

template <class Scalar>
struct ScaleInverse {
  TwoSidedScales scales;
  ScalePart row;
  ScalePart column;
  const Scalar* inverse;
  Scalar* out;

  DQMC_KERNEL void operator()(Index k) const { out[k] = scales.at(k, row, column) * inverse[k]; }
};

template <class Scalar>
struct LogDeterminant {
  double log_abs;
  Scalar phase;
};

// Multiplies each determinant by that of an LU factorization and, if given, by the big scales.
template <class Scalar>
struct AddLogDeterminant {
  MatrixBatch batch;
  const Scalar* lu;
  const int* pivots;
  const double* log_s;
  LogDeterminant<Scalar>* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index matrix, void* /*scratch*/) const {
    if (!team.leads()) return;
    LogDeterminant<Scalar> result = out[matrix];
    for (Index i = 0; i < batch.n; ++i) {
      const Scalar pivot = lu[matrix * batch.area() + i * (batch.n + 1)];
      const double size = magnitude(pivot);
      const double exchange = pivots[matrix * batch.n + i] == i + 1 ? 1 : -1;
      result.log_abs += log(size) + (log_s != nullptr ? fmax(log_s[matrix * batch.n + i], 0.0) : 0);
      if (size > 0) result.phase = (exchange / size) * (pivot * result.phase);
    }
    out[matrix] = result;
  }
};

// out ← max(out, max |a − b| / max(1, max |b|)). G is large near a zero of the determinant, and
// its rounding errors with it.
template <class Scalar>
struct LargestDifference {
  Index length;
  const Scalar* a;
  const Scalar* b;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    double difference = 0;
    double size = 1;
    team.each(length, [&](Index k) {
      difference = fmax(difference, abs2(a[item * length + k] - b[item * length + k]));
      size = fmax(size, abs2(b[item * length + k]));
    });
    difference = team.max(difference);
    size = team.max(size);
    if (team.leads()) out[item] = fmax(out[item], sqrt(difference / size));
  }
};

}  // namespace dqmc
