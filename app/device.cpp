#include <fmt/format.h>

#include <algorithm>

#include "app/commands.hpp"
#include "core/backend/cpu/cpu_backend.hpp"
#include "core/base/error.hpp"
#include "gpu/gpu.hpp"

namespace dqmc {

Device open_device(const std::string& choice, const Communicator& world) {
  const Communicator node = world.on_this_node();
  std::unique_ptr<Backend> backend;
  std::string why_not_gpu;
  world.together([&] {
    try {
      if (choice != "cpu") backend = make_gpu_backend(node.rank());
    } catch (const NoGpu& error) {
      if (choice == "gpu")
        throw InputError(fmt::format("--device gpu: no usable GPU: {}", error.what()));
      why_not_gpu = fmt::format(" (no usable GPU: {})", error.what());
    }
  });
  const double with_gpu = world.sum({backend ? 1.0 : 0.0})[0];
  if (!backend) backend = make_cpu_backend(node.size());
  const auto identities = node.gather_equal(std::vector{backend->identity()});
  const Placement placement{world.size(), node.size(),
                            static_cast<int>(std::ranges::count(identities, backend->identity()))};
  if (world.leads()) {
    fmt::print(stderr, "device: {}{}\n", backend->description(), why_not_gpu);
    if (with_gpu > 0 && with_gpu < world.size()) {
      fmt::print(stderr,
                 "warning: only {} of {} ranks have a GPU, and they will wait for the others\n",
                 with_gpu, world.size());
    }
  }
  return {std::move(backend), placement};
}

}  // namespace dqmc
