#include "gpu/gpu.hpp"

namespace dqmc {
namespace {

constexpr const char* kReason = "this dqmc was built without CUDA";

}  // namespace

std::unique_ptr<Backend> make_gpu_backend() { throw NoGpu(kReason); }
std::unique_ptr<Baselines> make_gpu_baselines(Backend& /*backend*/) { throw NoGpu(kReason); }

}  // namespace dqmc
