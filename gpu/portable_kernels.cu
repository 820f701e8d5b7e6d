#include "core/backend/kernel_definitions.hpp"
#include "gpu/block_team.cuh"
#include "gpu/portable_kernels.hpp"

namespace dqmc::gpu {
namespace {

constexpr int kElementThreads = 128;
constexpr Index kMostBlocks = 1 << 30;

template <class Kernel>
constexpr int most_lanes() {
  if constexpr (requires { Kernel::kMostLanes; }) {
    return Kernel::kMostLanes;
  } else {
    return kSquareLanes;
  }
}
template <class Kernel>
constexpr int kMostTeamThreads = most_lanes<Kernel>();

template <class Kernel>
__global__ void __launch_bounds__(kElementThreads) run_elements(Index count, Kernel kernel) {
  const Index k = Index{blockIdx.x} * blockDim.x + threadIdx.x;
  if (k < count) kernel(k);
}

template <class Kernel, bool kShared>
__global__ void __launch_bounds__(kMostTeamThreads<Kernel>)
    run_teams(Index items, Kernel kernel, Complex* overflow, Index stride) {
  Complex* scratch = kShared ? dynamic_shared_memory<Complex>() : overflow + blockIdx.x * stride;
  for (Index item = blockIdx.x; item < items; item += gridDim.x) {
    kernel(BlockTeam{}, item, scratch);
    __syncthreads();
  }
}

template <class Kernel>
void start_teams(TeamLaunch launch, const Kernel& kernel, Scratch<Complex>& overflow) {
  const int threads = whole_warps(launch.lanes, kMostTeamThreads<Kernel>);
  // Only a kernel that plans its own launch has scratch.
  if constexpr (requires { kernel.launch(); }) {
    if (launch.scratch_bytes > shared_memory_limit()) {
      const Index blocks = std::min(launch.items, Index{2} * multiprocessors());
      const Index stride = ceil_div(launch.scratch_bytes, sizeof(Complex));
      run_teams<Kernel, false>
          <<<blocks, threads>>>(launch.items, kernel, overflow.reserve(blocks * stride), stride);
      return;
    }
  }
  allow_shared_memory(run_teams<Kernel, true>, launch.scratch_bytes);
  run_teams<Kernel, true><<<std::min(launch.items, kMostBlocks), threads, launch.scratch_bytes>>>(
      launch.items, kernel, nullptr, 0);
}

template <class Kernel>
void start_elements(Index count, const Kernel& kernel) {
  run_elements<<<ceil_div(count, kElementThreads), kElementThreads>>>(count, kernel);
}

}  // namespace

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, run_elements<SubtractFrom>);
}

void launch_elements(Index count, ElementKernel kernel) {
  std::visit([&](const auto* body) { start_elements(count, *body); }, kernel);
  check(cudaGetLastError());
}

void launch_teams(TeamLaunch launch, TeamKernel kernel, Scratch<Complex>& overflow) {
  std::visit([&](const auto* body) { start_teams(launch, *body, overflow); }, kernel);
  check(cudaGetLastError());
}

}  // namespace dqmc::gpu
