#pragma once

#include "core/backend/square.hpp"

namespace dqmc::gpu {

// 16 × 16 threads hold 4 × 4 elements each, dealt out cyclically. Registers can't be indexed at run
// time, so a step's type says in which of a thread's rows and columns the pivot lies.
template <class Scalar>
class RegisterSquare {
 public:
  static constexpr int kSide = 16;
  static constexpr int kTiles = kLargestSquare / kSide;
  static_assert(kSide * kSide == kSquareLanes);

  explicit __device__ __forceinline__ RegisterSquare(void* scratch)
      : shared_(static_cast<Scalar*>(scratch)) {}

  template <class Body>
  __device__ __forceinline__ void fill(int size, const Body& value) {
    each_element([&](int a, int b) {
      values_[a][b] = row(a) < size && column(b) < size ? value(row(a), column(b)) : Scalar{};
    });
  }
  template <class Body>
  __device__ __forceinline__ void drain(int size, const Body& body) const {
    each_element([&](int a, int b) {
      if (row(a) < size && column(b) < size) body(row(a), column(b), values_[a][b]);
    });
  }

  template <int kTile = 0, class Body>
  static __device__ __forceinline__ void each_step(int size, const Body& body) {
    if constexpr (kTile < kTiles) {
      const int end = min(size, (kTile + 1) * kSide);
#pragma unroll 1
      for (int index = kTile * kSide; index < end; ++index) body(Step<kTile>{index});
      each_step<kTile + 1>(size, body);
    }
  }

  template <class AnyStep>
  __device__ __forceinline__ void publish(AnyStep step) const {
    constexpr int kTile = AnyStep::kInTile;
#pragma unroll
    for (int k = 0; k < kTiles; ++k) {
      if (column(kTile) == step.index) shared_column(step.index)[row(k)] = values_[k][kTile];
      if (row(kTile) == step.index) shared_row(step.index)[column(k)] = values_[kTile][k];
    }
  }
  template <class AnyStep>
  [[nodiscard]] __device__ __forceinline__ Scalar pivot(AnyStep step) const {
    return shared_row(step.index)[step.index];
  }

  template <class AnyStep, class ColumnRule, class RowRule>
  __device__ __forceinline__ void eliminate(AnyStep step, Clear clear, const ColumnRule& of_column,
                                            const RowRule& of_row) {
    constexpr int kTile = AnyStep::kInTile;
    Scalar left[kTiles];
    Scalar right[kTiles];
#pragma unroll
    for (int k = 0; k < kTiles; ++k) {
      left[k] = of_column(row(k), shared_column(step.index)[row(k)]);
      right[k] = -of_row(column(k), shared_row(step.index)[column(k)]);
      if (clear != Clear::kNothing && row(kTile) == step.index) values_[kTile][k] = {};
      if (clear == Clear::kRowAndColumn && column(kTile) == step.index) values_[k][kTile] = {};
    }
    each_element(
        [&](int a, int b) { values_[a][b] = multiply_add(left[a], right[b], values_[a][b]); });
  }

 private:
  template <int kTile>
  struct Step {
    static constexpr int kInTile = kTile;
    int index;
  };

  static __device__ __forceinline__ int row(int tile) {
    return tile * kSide + static_cast<int>(threadIdx.x % kSide);
  }
  static __device__ __forceinline__ int column(int tile) {
    return tile * kSide + static_cast<int>(threadIdx.x / kSide);
  }
  template <class Body>
  static __device__ __forceinline__ void each_element(const Body& body) {
#pragma unroll
    for (int b = 0; b < kTiles; ++b) {
#pragma unroll
      for (int a = 0; a < kTiles; ++a) body(a, b);
    }
  }
  // Odd and even steps take turns, so that one barrier a step is enough.
  [[nodiscard]] __device__ __forceinline__ Scalar* shared_row(int index) const {
    return shared_ + (index & 1) * 2 * kLargestSquare;
  }
  [[nodiscard]] __device__ __forceinline__ Scalar* shared_column(int index) const {
    return shared_row(index) + kLargestSquare;
  }

  Scalar* shared_;
  Scalar values_[kTiles][kTiles];
};

}  // namespace dqmc::gpu
