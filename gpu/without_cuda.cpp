#include "core/base/host_devices.hpp"
#include "gpu/gpu.hpp"

namespace dqmc {
namespace {

[[noreturn]] void refuse() {
  const std::string cause = "this dqmc was built without CUDA";
  if (!has_nvidia_card()) throw NoGpu(cause, false);
  throw NoGpu(
      cause + "; build it again on this machine, with nvcc from CUDA 12 or later on the PATH",
      true);
}

}  // namespace

std::string cuda_description() { return {}; }
std::unique_ptr<Backend> make_gpu_backend(int /*rank_on_node*/) { refuse(); }
std::unique_ptr<Baselines> make_gpu_baselines(Backend& /*backend*/) { refuse(); }

}  // namespace dqmc
