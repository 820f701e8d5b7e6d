#include <sched.h>

#include <algorithm>

#include "app/commands.hpp"
#include "core/backend/cpu/cpu_backend.hpp"
#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "gpu/gpu.hpp"

namespace dqmc {
namespace {

// A launcher may bind ranks to cores, to sockets or not at all.
int ranks_on_own_cores(const Communicator& node) {
  cpu_set_t own{};
  if (sched_getaffinity(0, sizeof own, &own) != 0) CPU_SET(0, &own);
  const auto overlaps = [&](cpu_set_t other) {
    CPU_AND(&other, &other, &own);
    return CPU_COUNT(&other) > 0;
  };
  return static_cast<int>(std::ranges::count_if(node.gather_equal(std::vector{own}), overlaps));
}

}  // namespace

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
      if (!error.has_card) {
        why_not_gpu = fmt::format(" (no usable GPU: {})", error.what());
      } else if (node.leads()) {
        warn(
            "THIS MACHINE HAS A GPU THAT CANNOT BE USED, so the far slower CPU does the work: {}. "
            "To choose the CPU, pass --device cpu.",
            error.what());
      }
    }
  });
  const double with_gpu = world.sum({backend ? 1.0 : 0.0})[0];
  const int sharers = ranks_on_own_cores(node);
  if (!backend) backend = make_cpu_backend(sharers);
  const auto identities = node.gather_equal(std::vector{backend->identity()});
  const Placement placement{world.size(), node.size(),
                            static_cast<int>(std::ranges::count(identities, backend->identity()))};
  if (world.leads()) {
    tell("device: {}{}", backend->description(), why_not_gpu);
    if (with_gpu > 0 && with_gpu < world.size())
      warn("only {} of {} ranks have a GPU, and they will wait for the others", with_gpu,
           world.size());
  }
  return {std::move(backend), placement};
}

}  // namespace dqmc
