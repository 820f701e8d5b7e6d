#include <fmt/core.h>

#include "app/commands.hpp"
#include "core/io/report.hpp"
#include "core/run/runner.hpp"

namespace dqmc {

ExitStatus run_command(const Arguments& arguments) {
  Config config = load_config(arguments.config, arguments.overrides);
  if (!arguments.output.empty()) config.output = arguments.output;
  std::vector<RunRecord> runs;
  runs.push_back(run_to_file(config, [&] { return open_device(arguments.device); }));
  const RunRecord& run = runs.front();
  if (run.state.sweeps_done < run.planned_sweeps()) {
    fmt::print(stderr, "stopped after {} of {} sweeps, saved in {}; the same command resumes it\n",
               run.state.sweeps_done, run.planned_sweeps(), config.output.string());
    return kStoppedEarly;
  }
  const Analysis analysis = analyze(runs, {config.output.string()});
  fmt::print("{}", format_table(analysis));
  print_warnings(analysis);
  return kFinished;
}

}  // namespace dqmc
