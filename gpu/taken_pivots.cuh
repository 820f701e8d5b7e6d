#pragma once

#include "gpu/fused.hpp"

namespace dqmc::gpu {

struct TakenPivots {
  int list[kSquareSide];    // filled up with the first pivot
  int places[kSquareSide];  // in the list, or −1
  int count;

  // By the first warp.
  __device__ __forceinline__ void find(const std::uint8_t* taken, int size) {
    const int lane = static_cast<int>(threadIdx.x);
    const bool own[2] = {lane < size && taken[lane] != 0,
                         kWarp + lane < size && taken[kWarp + lane] != 0};
    list[lane] = list[kWarp + lane] = 0;
    __syncwarp();
    int before = 0;
#pragma unroll
    for (int half = 0; half < 2; ++half) {
      const unsigned all = __ballot_sync(kWholeWarp, own[half] ? 1 : 0);
      const int place = before + __popc(all & ((1U << lane) - 1));
      places[half * kWarp + lane] = own[half] ? place : -1;
      if (own[half]) list[place] = half * kWarp + lane;
      before += __popc(all);
    }
    if (lane == 0) count = before;
  }
};

}  // namespace dqmc::gpu
