#include "gpu/portable_kernels.hpp"

namespace dqmc::gpu {
namespace {

__global__ void do_nothing() {}

}  // namespace

cudaError_t probe_kernels() {
  cudaFuncAttributes attributes{};
  return cudaFuncGetAttributes(&attributes, do_nothing);
}

void launch_elements(Index count, AnyKernel kernel) {
  element_kernels().at(kernel.type)(count, kernel.body);
  check(cudaGetLastError());
}

void launch_teams(TeamLaunch launch, AnyKernel kernel, Scratch<Complex>& overflow) {
  team_kernels().at(kernel.type)(launch, kernel.body, overflow);
  check(cudaGetLastError());
}

}  // namespace dqmc::gpu
