#include "gpu/gpu.hpp"

namespace dqmc {
namespace {

constexpr const char* kReason = "this dqmc was built without CUDA";

}  // namespace

std::string cuda_description() { return {}; }
std::unique_ptr<Backend> make_gpu_backend(int /*rank_on_node*/) { throw NoGpu(kReason); }
std::unique_ptr<Baselines> make_gpu_baselines(Backend& /*backend*/) { throw NoGpu(kReason); }

}  // namespace dqmc
