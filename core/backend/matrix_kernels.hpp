// Kernels on batches of matrices.
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// One element for each column.
template <class Scalar>
struct AddIdentity {
  Matrices<Scalar> matrices;

  DQMC_KERNEL void operator()(Index k) const {
    const int i = static_cast<int>(k % matrices.columns);
    matrices(k / matrices.columns, i, i) += from_real<Scalar>(1);
  }
};

template <class Scalar>
void add_identity(Backend& backend, Matrices<Scalar> matrices) {
  backend.for_elements(Index{matrices.count} * matrices.columns, AddIdentity<Scalar>{matrices});
}

// Of packed matrices; in tall ones, the top square.
template <class Scalar>
void set_identity(Backend& backend, Matrices<Scalar> matrices) {
  backend.zero(matrices.data, matrices.count * matrices.stride * sizeof(Scalar));
  add_identity(backend, matrices);
}

// One team for a few columns of a matrix.
template <class Scalar>
struct CopyBlocks {
  static constexpr int kColumns = 8;
  Matrices<Scalar> in;
  Matrices<Scalar> out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index teams = ceil_div(in.columns, kColumns);
    copy_columns(team, item / teams, static_cast<int>(item % teams) * kColumns);
  }

  // All are read before any is written, which keeps a GPU's memory busy.
  template <class Team>
  DQMC_KERNEL void copy_columns(const Team& team, Index matrix, int first) const {
    team.each(in.rows, [&](Index row) {
      Scalar values[kColumns]{};
      for (int k = 0; k < kColumns; ++k) {
        if (first + k < in.columns) values[k] = in(matrix, static_cast<int>(row), first + k);
      }
      for (int k = 0; k < kColumns; ++k) {
        if (first + k < in.columns) out(matrix, static_cast<int>(row), first + k) = values[k];
      }
    });
  }
};

template <class Scalar>
void copy_blocks(Backend& backend, Matrices<Scalar> in, Matrices<Scalar> out) {
  backend.for_teams({in.count * ceil_div(in.columns, CopyBlocks<Scalar>::kColumns), in.rows},
                    CopyBlocks<Scalar>{in, out});
}

// From LAPACK's layout. One element for each matrix.
template <class Scalar>
struct DeterminantOfLu {
  MatrixBatch batch;
  const Scalar* lu;
  const int* pivots;
  LogDeterminant<Scalar>* out;

  DQMC_KERNEL void operator()(Index matrix) const {
    LogDeterminant<Scalar> result{0, from_real<Scalar>(1)};
    for (Index i = 0; i < batch.n; ++i) {
      const Scalar pivot = lu[matrix * batch.area() + i * (batch.n + 1)];
      result.include(pivots[matrix * batch.n + i] == i + 1 ? pivot : -pivot);
    }
    out[matrix] = result;
  }
};

// out ← max(out, max |a − b| / max(1, max |b|)), with NaN as infinity. G is large near a zero of
// the determinant, and its rounding errors with it. One team for each stretch of `length`.
template <class Scalar>
struct LargestDifference {
  Index length;
  const Scalar* a;
  const Scalar* b;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    constexpr int kInFlight = 4;
    const Index part = ceil_div(length, kInFlight);
    double difference = 0;
    double size = 1;
    team.each(part, [&](Index first) {
      for (int n = 0; n < kInFlight; ++n) {
        const Index k = item * length + (first + n * part < length ? first + n * part : first);
        const double own = abs2(a[k] - b[k]);
        if (!(own <= difference)) difference = own < HUGE_VAL ? own : HUGE_VAL;
        if (abs2(b[k]) > size) size = abs2(b[k]);
      }
    });
    difference = team.max(difference);
    size = team.max(size);
    if (!team.leads()) return;
    out[item] = fmax(out[item], difference < HUGE_VAL ? sqrt(difference / size) : difference);
  }
};

}  // namespace dqmc
