// A warp's product of 16 × 4 by 4 × 8 on the tensor cores, in double precision.
#pragma once

#include "gpu/runtime.hpp"

namespace dqmc::gpu {

constexpr int kTensorWidth = 8;
constexpr int kTensorDepth = 4;

// Lane 4 g + t holds the elements (g, t) and (g + 8, t) of the first factor, (t, g) of the second,
// and in sum[h] the elements (g + 8 h, 2 t) and (g + 8 h, 2 t + 1).
__device__ __forceinline__ int lane_g() { return static_cast<int>(threadIdx.x % kWarp / 4); }
__device__ __forceinline__ int lane_t() { return static_cast<int>(threadIdx.x % 4); }

__device__ __forceinline__ void add_tensor_product(double2 a, double b, double2 (&sum)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k4.row.col.f64.f64.f64.f64"
      " {%0,%1,%2,%3}, {%4,%5}, {%6}, {%0,%1,%2,%3};"
      : "+d"(sum[0].x), "+d"(sum[0].y), "+d"(sum[1].x), "+d"(sum[1].y)
      : "d"(a.x), "d"(a.y), "d"(b));
#else
  const auto add_half = [b](double own, double2& half) {
#if __CUDA_ARCH__ >= 800
    asm("mma.sync.aligned.m8n8k4.row.col.f64.f64.f64.f64 {%0,%1}, {%2}, {%3}, {%0,%1};"
        : "+d"(half.x), "+d"(half.y)
        : "d"(own), "d"(b));
#else
#pragma unroll 1
    for (int k = 0; k < kTensorDepth; ++k) {
      const double left = __shfl_sync(kWholeWarp, own, 4 * lane_g() + k);
      half.x += left * __shfl_sync(kWholeWarp, b, 8 * lane_t() + k);
      half.y += left * __shfl_sync(kWholeWarp, b, 8 * lane_t() + 4 + k);
    }
#endif
  };
  add_half(a.x, sum[0]);
  add_half(a.y, sum[1]);
#endif
}

// Two of those in one instruction, which a warp can issue as often.
__device__ __forceinline__ void add_tensor_products(double2 a, double b, double2 next_a,
                                                    double next_b, double2 (&sum)[2]) {
#if __CUDA_ARCH__ >= 900
  asm("mma.sync.aligned.m16n8k8.row.col.f64.f64.f64.f64"
      " {%0,%1,%2,%3}, {%4,%5,%6,%7}, {%8,%9}, {%0,%1,%2,%3};"
      : "+d"(sum[0].x), "+d"(sum[0].y), "+d"(sum[1].x), "+d"(sum[1].y)
      : "d"(a.x), "d"(a.y), "d"(next_a.x), "d"(next_a.y), "d"(b), "d"(next_b));
#else
  add_tensor_product(a, b, sum);
  add_tensor_product(next_a, next_b, sum);
#endif
}

}  // namespace dqmc::gpu
