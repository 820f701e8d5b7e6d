// Derivatives of ln det M. With `right` = A_R K⁻¹ just before a factor F of a slice, and `left` =
// A_L just after it, d ln det M = Tr(left† dF right). Both pass through the slices column by
// column, so no Green's function is formed.
#pragma once

#include "core/backend/backend.hpp"
#include "core/fermion/slice_stages.hpp"

namespace dqmc {

// Takes the two matrices through the stages start … end − 1, none of them dense. It adds the real
// parts of the derivatives by each bond's angle, or if there are diagonals, by their logarithms. A
// team takes a share of a matrix's columns, a few at a time.
template <class Scalar, int kRowBytes>
struct FollowColumns {
  static constexpr int kMostLanes = kIsComplex<Scalar> ? 512 : 768;
  static constexpr int kVectors = kRowBytes / sizeof(Scalar);

  SliceOperator<Scalar> op;
  SliceStages stages;
  const Stage* list;
  int start;
  int end;
  bool stores;  // whether the matrices are needed afterwards
  bool has_imaginary_parts;
  Matrices<Scalar> right;
  Matrices<Scalar> left;
  int first_slice;
  int parts;
  Matrices<double> sums;  // [matrices · parts], of derivatives × slices

  [[nodiscard]] TeamLaunch launch() const {
    return {Index{right.count} * parts, op.ndim * kSides / 2, place_of(op.ndim)};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Tile tile{static_cast<char*>(scratch), item / parts};
    for (int first = static_cast<int>(item % parts) * kVectors; first < right.columns;
         first += parts * kVectors) {
      const int count = right.columns - first < kVectors ? right.columns - first : kVectors;
      team.each(kVectors, op.ndim, [&](int k, int mode) {
        tile[mode].right[k] = k < count ? right(tile.matrix, mode, first + k) : Scalar{};
        tile[mode].left[k] = k < count ? left(tile.matrix, mode, first + k) : Scalar{};
      });
      for (int position = start; position < end; ++position) {
        const Stage stage = list[position % stages.count];
        const int l = position / stages.count;
        if (stage.layer >= 0 && op.diagonal == nullptr) continue;
        team.sync();
        double* out = &sums(item, 0, l - first_slice);
        stage.layer >= 0 ? scale(team, tile, stage, l, out) : turn(team, tile, stage, l, out);
      }
      team.sync();
      team.each(stores ? count : 0, op.ndim, [&](int k, int mode) {
        right(tile.matrix, mode, first + k) = tile[mode].right[k];
        left(tile.matrix, mode, first + k) = tile[mode].left[k];
      });
    }
  }

 private:
  // A real gate has no angle to derive by, so the two matrices can have a lane each.
  static constexpr int kSides = kIsComplex<Scalar> ? 1 : 2;

  struct alignas(16) Vectors {
    Scalar values[kVectors];

    DQMC_KERNEL Scalar& operator[](int k) { return values[k]; }
  };
  struct Row {
    Vectors right;
    Vectors left;
  };

  // The gaps keep eight modes in different banks, whether they are consecutive or every second one.
  static DQMC_HOST_DEVICE int place_of(int mode) {
    return mode * static_cast<int>(sizeof(Row) + 16) + mode / 8 * 16;
  }

  struct Tile {
    char* memory;
    Index matrix;

    DQMC_KERNEL Row& operator[](int mode) const {
      return *reinterpret_cast<Row*>(memory + place_of(mode));
    }
  };

  template <class Team>
  DQMC_KERNEL void scale(const Team& team, const Tile& tile, Stage stage, int l,
                         double* out) const {
    const Scalar* diagonal =
        op.diagonal + ((tile.matrix * op.ltrot + l) * stages.layers + stage.layer) * op.ndim;
    team.each(op.ndim, [&](Index mode) {
      Row& row = tile[static_cast<int>(mode)];
      const Scalar factor = diagonal[mode];
      const Scalar dual = reciprocal(conj(factor));
      Scalar sum{};
      for (int k = 0; k < kVectors; ++k) {
        sum += conj(row.left[k]) * row.right[k];
        row.right[k] = factor * row.right[k];
        row.left[k] = dual * row.left[k];
      }
      out[Index{stage.layer} * op.ndim + mode] += real(sum);
      if (has_imaginary_parts)
        out[Index{stages.layers + stage.layer} * op.ndim + mode] += imag(sum);
    });
  }

  template <class Team>
  DQMC_KERNEL void turn(const Team& team, const Tile& tile, Stage stage, int l, double* out) const {
    const int first = static_cast<int>(tile.matrix % stages.variants) * stages.gates;
    const Scalar* zep = op.zep_of(tile.matrix, l) + first;
    team.each(kSides, stage.end - stage.begin, [&](int side, int member) {
      const int gate = stage.begin + member;
      const Mixing mixing = op.mixing[first + gate];
      const Scalar upper = (stage.turn < 0 ? -mixing.s : mixing.s) * zep[gate];
      Row& at_i = tile[op.l_bonds[gate].i];
      Row& at_j = tile[op.l_bonds[gate].j];
      const bool rotates = stage.turn != 0;
      if constexpr (kSides == 1) {
        const double slope = mix_rows(mixing.c, upper, rotates, &at_i, &at_j);
        if (op.diagonal == nullptr) out[gate] += slope;
      } else {
        mix_side(mixing.c, side == 0 || rotates ? upper : -upper, rotates,
                 side == 0 ? &at_i.right : &at_i.left, side == 0 ? &at_j.right : &at_j.left);
      }
    });
  }

  static DQMC_KERNEL void mix_side(double c, Scalar upper, bool rotates, Vectors* __restrict at_i,
                                   Vectors* __restrict at_j) {
    const Scalar lower = rotates ? -upper : upper;
    for (int k = 0; k < kVectors; ++k) {
      const Scalar new_i = multiply_add(upper, (*at_j)[k], c * (*at_i)[k]);
      (*at_j)[k] = multiply_add(lower, (*at_i)[k], c * (*at_j)[k]);
      (*at_i)[k] = new_i;
    }
  }

  // The left takes the inverse adjoint: of a rotation that is itself, and of hopping its inverse.
  DQMC_KERNEL double mix_rows(double c, Scalar upper, bool rotates, Row* __restrict at_i,
                              Row* __restrict at_j) const {
    const Scalar lower = rotates ? -conj(upper) : conj(upper);
    const Scalar dual_upper = rotates ? upper : -upper;
    const Scalar dual_lower = -conj(upper);
    double slope = 0;
    for (int k = 0; k < kVectors; ++k) {
      const Scalar left_i = multiply_add(dual_upper, at_j->left[k], c * at_i->left[k]);
      const Scalar left_j = multiply_add(dual_lower, at_i->left[k], c * at_j->left[k]);
      const Scalar to_i = upper * at_j->right[k];
      const Scalar to_j = lower * at_i->right[k];
      slope += imag(conj(left_j) * to_j - conj(left_i) * to_i);
      at_i->left[k] = left_i;
      at_j->left[k] = left_j;
      at_i->right[k] = c * at_i->right[k] + to_i;
      at_j->right[k] = c * at_j->right[k] + to_j;
    }
    return slope;
  }
};

template <class Scalar>
using FollowManyColumns = FollowColumns<Scalar, 128>;
template <class Scalar>
using FollowFewColumns = FollowColumns<Scalar, 32>;

// Adds up the parts of each matrix. One element for each of `out`, whose columns are contiguous.
struct SumDerivatives {
  int parts;
  Matrices<double> sums;
  Matrices<double> out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index area = Index{out.rows} * out.columns;
    const Index matrix = k / area;
    double sum = 0;
    for (int part = 0; part < parts; ++part)
      sum += sums.data[(matrix * parts + part) * sums.stride + k % area];
    out.data[matrix * out.stride + k % area] = sum;
  }
};

}  // namespace dqmc
