#include <fmt/format.h>

#include "app/commands.hpp"
#include "core/run/field_commands.hpp"

namespace dqmc {

ExitStatus solve_command(const Arguments& arguments) {
  Config config;
  arguments.world.together([&] { config = load_config(arguments.config, arguments.overrides); });
  const Device device = open_device(arguments.device, arguments.world);
  const std::string summary =
      solve_field(*device.backend, arguments.world, config, arguments.field, arguments.output);
  if (arguments.world.leads()) fmt::print("{}\n", summary);
  return kFinished;
}

}  // namespace dqmc
