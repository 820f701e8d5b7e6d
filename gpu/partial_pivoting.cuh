// What the kernels of inverses share: the choice of a pivot, and the determinant from all of them.
#pragma once

#include "gpu/block_team.cuh"

namespace dqmc::gpu {

__device__ __forceinline__ double rough_size(double value) { return fabs(value); }
__device__ __forceinline__ double rough_size(Complex value) {
  return fabs(value.re) + fabs(value.im);
}

// Orders candidates by the leading bits of their size, and keeps their place in the lowest ones.
// It is never 0, so even NaN yields a pivot.
template <int kPlaceBits>
__device__ __forceinline__ unsigned pivot_key(double value, int place) {
  constexpr unsigned kSign = 1U << 31U;
  return (static_cast<unsigned>(__double2hiint(value)) & ~0U << kPlaceBits) |
         (kSign | static_cast<unsigned>(place));
}
template <int kPlaceBits>
__device__ __forceinline__ unsigned pivot_key(Complex value, int place) {
  return pivot_key<kPlaceBits>(rough_size(value), place);
}

__device__ __forceinline__ unsigned warp_max(unsigned value) {
#if __CUDA_ARCH__ >= 800
  return __reduce_max_sync(kWholeWarp, value);
#else
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    value = max(value, __shfl_xor_sync(kWholeWarp, value, distance));
  }
  return value;
#endif
}

// For the first warp of a block.
template <class Scalar>
__device__ __forceinline__ LogDeterminant<Scalar> product_of_pivots(const Scalar* pivots, int count,
                                                                    bool is_odd) {
  const int lane = static_cast<int>(threadIdx.x);
  LogDeterminant<Scalar> part{0, from_real<Scalar>(lane == 0 && is_odd ? -1 : 1)};
  for (int k = lane; k < count; k += kWarp) part.include(pivots[k]);
  for (int distance = kWarp / 2; distance > 0; distance /= 2) {
    part.phase = part.phase * from_lane(part.phase, distance);
  }
  return {warp_sum(part.log_abs), part.phase};
}

}  // namespace dqmc::gpu
