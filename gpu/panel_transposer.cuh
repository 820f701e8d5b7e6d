#pragma once

#include "core/parallel/time_split.hpp"
#include "gpu/block_team.cuh"

namespace dqmc::gpu {

// Moves some rows between the block's matrix and its registers, a column to a thread. A warp reads
// and writes a few rows of several columns at once, and transposes them in shared memory.
template <class Scalar, int kRows>
class Transposer {
 public:
  static constexpr int kChunk = 64 / sizeof(Scalar);
  static constexpr int kBytesOfThread = (kChunk + 1) * sizeof(Scalar);

  // The registers 0 … kRows − 1 stand for the rows from `top` on. Only those in `rows` exist.
  __device__ __forceinline__ Transposer(const Matrices<Scalar>& a, int top, Range rows)
      : lane_(static_cast<int>(threadIdx.x % kWarp)),
        shared_(dynamic_shared_memory<Scalar>() + (threadIdx.x - lane_) * (kChunk + 1)),
        first_(&a(blockIdx.x, top + lane_ % kChunk,
                  static_cast<int>(threadIdx.x) - lane_ + lane_ / kChunk)),
        pitch_(a.pitch),
        columns_(a.columns - (static_cast<int>(threadIdx.x) - lane_ + lane_ / kChunk)),
        rows_{rows.first - top - lane_ % kChunk, rows.count} {}

  __device__ __forceinline__ void load(Scalar (&column)[kRows]) const {
#pragma unroll
    for (int k = 0; k < kRows; ++k) column[k] = exists(k) ? in_matrix(k) : Scalar{};
#pragma unroll
    for (int first = 0; first < kRows; first += kChunk) {
#pragma unroll
      for (int k = 0; k < kChunk; ++k) across(k) = column[first + k];
      __syncwarp();
#pragma unroll
      for (int k = 0; k < kChunk; ++k) column[first + k] = along(k);
      __syncwarp();
    }
  }
  __device__ __forceinline__ void store(const Scalar (&column)[kRows]) const {
#pragma unroll
    for (int first = 0; first < kRows; first += kChunk) {
#pragma unroll
      for (int k = 0; k < kChunk; ++k) along(k) = column[first + k];
      __syncwarp();
#pragma unroll
      for (int k = 0; k < kChunk; ++k) {
        if (exists(first + k)) in_matrix(first + k) = across(k);
      }
      __syncwarp();
    }
  }

 private:
  static constexpr int kAtOnce = kWarp / kChunk;

  [[nodiscard]] __device__ __forceinline__ bool exists(int k) const {
    const int row = k / kChunk * kChunk;
    return k % kChunk * kAtOnce < columns_ && row >= rows_.first && row < rows_.first + rows_.count;
  }
  [[nodiscard]] __device__ __forceinline__ Scalar& in_matrix(int k) const {
    return first_[k % kChunk * kAtOnce * pitch_ + k / kChunk * kChunk];
  }
  [[nodiscard]] __device__ __forceinline__ Scalar& across(int k) const {
    return shared_[(k * kAtOnce + lane_ / kChunk) * (kChunk + 1) + lane_ % kChunk];
  }
  [[nodiscard]] __device__ __forceinline__ Scalar& along(int k) const {
    return shared_[lane_ * (kChunk + 1) + k];
  }

  int lane_;
  Scalar* shared_;
  Scalar* first_;  // this lane's, from which the next two count too
  int pitch_;
  int columns_;
  Range rows_;
};

}  // namespace dqmc::gpu
