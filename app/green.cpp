#include <fmt/format.h>

#include "app/commands.hpp"
#include "core/run/field_commands.hpp"

namespace dqmc {

ExitStatus green_command(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.overrides);
  const Device device = open_device(arguments.device);
  fmt::print("{}\n", green_of_field(*device.backend, config, arguments.field, arguments.output));
  return kFinished;
}

}  // namespace dqmc
