#pragma once

#include <cuda_pipeline.h>

#include "gpu/register_block.cuh"
#include "gpu/runtime.hpp"
#include "gpu/tensor_block.cuh"

namespace dqmc::gpu {

// From the lane whose number differs in the bits of `distance`.
__device__ __forceinline__ double from_lane(double value, int distance) {
  return __shfl_xor_sync(kWholeWarp, value, distance);
}
__device__ __forceinline__ float from_lane(float value, int distance) {
  return __shfl_xor_sync(kWholeWarp, value, distance);
}
__device__ __forceinline__ Complex from_lane(Complex value, int distance) {
  return {from_lane(value.re, distance), from_lane(value.im, distance)};
}

// Every lane gets the same bits.
template <class Scalar>
__device__ __forceinline__ Scalar warp_sum(Scalar value) {
  for (int distance = kWarp / 2; distance > 0; distance /= 2) value += from_lane(value, distance);
  return value;
}

template <class T>
__device__ __forceinline__ T* dynamic_shared_memory() {
  extern __shared__ Complex shared_memory[];
  return reinterpret_cast<T*>(shared_memory);
}

// A thread block of whole warps, as the team of a portable kernel.
struct BlockTeam {
  static constexpr int kPackBytes = 16;
  template <class Scalar, int kLanes, Elimination kElimination>
  using PivotBlock = RegisterBlock<Scalar, kLanes, kElimination>;
  template <class Scalar, Elimination kElimination>
  using ChoiceBlock = TensorBlock<Scalar, kElimination>;

  template <class Body>
  __device__ __forceinline__ void each(Index count, const Body& body) const {
    for (Index k = threadIdx.x; k < count; k += blockDim.x) body(k);
  }

  template <class Body>
  __device__ __forceinline__ void each(int outer, int inner, const Body& body) const {
    if (inner == 0) return;
    const int outer_step = static_cast<int>(blockDim.x) / inner;
    const int inner_step = static_cast<int>(blockDim.x) - outer_step * inner;
    int a = static_cast<int>(threadIdx.x) / inner;
    int b = static_cast<int>(threadIdx.x) - a * inner;
    while (a < outer) {
      body(a, b);
      a += outer_step;
      b += inner_step;
      if (b >= inner) {
        b -= inner;
        ++a;
      }
    }
  }

  // A warp holds whole rows, so each lane keeps its place within them.
  template <int kInner, class Body>
  __device__ __forceinline__ void each(int outer, const Body& body) const {
    static_assert(kWarp % kInner == 0);
    const auto step = static_cast<int>(blockDim.x / kInner);
#pragma unroll 1
    for (auto a = static_cast<int>(threadIdx.x / kInner); a < outer; a += step)
      body(a, static_cast<int>(threadIdx.x % kInner));
  }

  // It needs no register, so any number can be under way. The scratch may be in global memory.
  template <class T>
  static __device__ __forceinline__ void fetch(T& to, const T& from) {
    if (__isShared(&to)) {
      __pipeline_memcpy_async(&to, &from, sizeof(T));
    } else {
      to = from;
    }
  }
  static __device__ __forceinline__ void await_fetches() {
    __pipeline_commit();
    __pipeline_wait_prior(0);
  }

  static __device__ __forceinline__ void sync() { __syncthreads(); }
  static __device__ __forceinline__ bool leads() { return threadIdx.x == 0; }

  static __device__ __forceinline__ double sum(double value) {
    return across_warps(warp_sum(value), [](double a, double b) { return a + b; });
  }
  static __device__ __forceinline__ Complex sum(Complex value) {
    const double re = sum(value.re);
    return {re, sum(value.im)};
  }
  static __device__ __forceinline__ double max(double value) {
    for (int distance = kWarp / 2; distance > 0; distance /= 2) {
      value = fmax(value, from_lane(value, distance));
    }
    return across_warps(value, [](double a, double b) { return fmax(a, b); });
  }

  // Each warp looks by itself.
  static __device__ __forceinline__ int first_set(const std::uint8_t* flags, int begin, int end) {
    for (; begin < end; begin += kWarp) {
      const int own = begin + static_cast<int>(threadIdx.x % kWarp);
      const unsigned found = __ballot_sync(kWholeWarp, own < end && flags[own] != 0);
      if (found != 0) return begin + __ffs(static_cast<int>(found)) - 1;
    }
    return end;
  }

  // All five sums, in every thread or in the first. The team must synchronize between two calls.
  template <class Real>
  static __device__ __forceinline__ CrDots sum(const BasicCrDots<Real>& own) {
    return total_of(sums_of_warps(own));
  }
  template <class Real>
  static __device__ __forceinline__ CrDots sum_in_leader(const BasicCrDots<Real>& own) {
    const CrDots* of_warp = sums_of_warps(own);
    return leads() ? total_of(of_warp) : CrDots{};
  }

 private:
  template <class Real>
  static __device__ __forceinline__ const CrDots* sums_of_warps(const BasicCrDots<Real>& own) {
    __shared__ CrDots of_warp[kWarp];
    const CrDots partial = own.reduced([](Real value) -> double { return warp_sum(value); });
    if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = partial;
    __syncthreads();
    return of_warp;
  }
  static __device__ __forceinline__ CrDots total_of(const CrDots* of_warp) {
    CrDots total = of_warp[0];
#pragma unroll 3
    for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp) total += of_warp[warp];
    return total;
  }

  template <class Combine>
  static __device__ __forceinline__ double across_warps(double value, const Combine& combine) {
    __shared__ double of_warp[kWarp];
    __syncthreads();
    if (threadIdx.x % kWarp == 0) of_warp[threadIdx.x / kWarp] = value;
    __syncthreads();
    double total = of_warp[0];
    for (unsigned warp = 1; warp < blockDim.x / kWarp; ++warp)
      total = combine(total, of_warp[warp]);
    return total;
  }
};

}  // namespace dqmc::gpu
