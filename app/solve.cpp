#include <fmt/core.h>

#include "app/commands.hpp"
#include "core/run/field_commands.hpp"

namespace dqmc {

ExitStatus solve_command(const Arguments& arguments) {
  const Config config = load_config(arguments.config, arguments.overrides);
  const auto backend = open_device(arguments.device);
  fmt::print("{}\n", solve_field(*backend, config, arguments.field, arguments.output));
  return kFinished;
}

}  // namespace dqmc
