// How the GPU runs a portable kernel.
#pragma once

#include "gpu/block_team.cuh"
#include "gpu/portable_kernels.hpp"

namespace dqmc::gpu {

constexpr int kElementThreads = 128;
constexpr int kUsualTeamThreads = 256;
constexpr Index kMostBlocks = (Index{1} << 31) - 1;

template <class Kernel>
constexpr int most_lanes() {
  if constexpr (requires { Kernel::kMostLanes; }) {
    return Kernel::kMostLanes;
  } else {
    return kUsualTeamThreads;
  }
}
template <class Kernel>
constexpr int kMostTeamThreads = most_lanes<Kernel>();

// The blocks that a multiprocessor must hold, which limits a kernel's registers; 0 for no limit.
template <class Kernel>
constexpr int least_blocks(int threads) {
  constexpr int kRegistersOfMultiprocessor = 65536;
  if constexpr (requires { Kernel::kMostRegisters; }) {
    return kRegistersOfMultiprocessor / (threads * Kernel::kMostRegisters);
  } else {
    return 0;
  }
}
template <class Kernel, int kThreads>
constexpr int kLeastBlocks = least_blocks<Kernel>(kThreads);

template <class Kernel>
__global__ void __launch_bounds__(kElementThreads, (kLeastBlocks<Kernel, kElementThreads>))
    run_elements(Index count, Kernel kernel) {
  const Index k = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (k < count) kernel(k);
}

template <class Kernel>
__global__ void __launch_bounds__(kMostTeamThreads<Kernel>,
                                  (kLeastBlocks<Kernel, kMostTeamThreads<Kernel>>))
    run_teams(Kernel kernel) {
  kernel(BlockTeam{}, Index{blockIdx.x}, dynamic_shared_memory<Complex>());
}

// For scratch that is too large for shared memory.
template <class Kernel>
__global__ void __launch_bounds__(kMostTeamThreads<Kernel>)
    run_teams_in_turn(Index items, Kernel kernel, Complex* overflow, Index stride) {
  for (Index item = blockIdx.x; item < items; item += gridDim.x) {
    kernel(BlockTeam{}, item, overflow + blockIdx.x * stride);
    __syncthreads();
  }
}

template <class Kernel>
void start_teams(TeamLaunch launch, const Kernel& kernel, Scratch<Complex>& overflow) {
  const int threads = whole_warps(launch.lanes, kMostTeamThreads<Kernel>);
  // Only scratch that holds whole slices can grow so far.
  if constexpr (
      requires { kernel.channel; } ||
      requires {
        kernel.op;
        kernel.launch();
      }) {
    if (launch.scratch_bytes > shared_memory_limit()) {
      const Index blocks = std::min(launch.items, Index{2} * multiprocessors());
      const Index stride = ceil_div(launch.scratch_bytes, sizeof(Complex));
      run_teams_in_turn<<<blocks, threads>>>(launch.items, kernel,
                                             overflow.reserve(blocks * stride), stride);
      return;
    }
  }
  allow_shared_memory(run_teams<Kernel>, launch.scratch_bytes);
  if (launch.items > kMostBlocks)
    throw RunError("the batch is too large for one launch; lower run.walkers");
  run_teams<<<launch.items, threads, launch.scratch_bytes>>>(kernel);
}

template <class Kernel>
struct OnElements {
  static void start(Index count, const void* body) {
    run_elements<<<ceil_div(count, kElementThreads), kElementThreads>>>(
        count, *static_cast<const Kernel*>(body));
  }
};

template <class Kernel>
struct OnTeams {
  static void start(TeamLaunch launch, const void* body, Scratch<Complex>& overflow) {
    start_teams(launch, *static_cast<const Kernel*>(body), overflow);
  }
};

}  // namespace dqmc::gpu
