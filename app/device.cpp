#include <fmt/core.h>

#include "app/commands.hpp"
#include "core/backend/cpu/cpu_backend.hpp"
#include "core/base/error.hpp"
#include "gpu/gpu.hpp"

namespace dqmc {

std::unique_ptr<Backend> open_device(const std::string& choice) {
  std::unique_ptr<Backend> backend;
  std::string why_not_gpu;
  try {
    if (choice != "cpu") backend = make_gpu_backend();
  } catch (const NoGpu& error) {
    if (choice == "gpu")
      throw InputError(fmt::format("--device gpu: no usable GPU: {}", error.what()));
    why_not_gpu = fmt::format(" (no usable GPU: {})", error.what());
  }
  if (!backend) backend = make_cpu_backend();
  fmt::print(stderr, "device: {}{}\n", backend->description(), why_not_gpu);
  return backend;
}

}  // namespace dqmc
