#include "core/bench/bench.hpp"

#include <fmt/core.h>

#include <algorithm>

#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "gpu/gpu.hpp"

namespace dqmc {
namespace {

// The physics of configs/u1_16x16.yaml. A CPU would take an hour at that size.
Config default_problem(const Arguments& arguments, bool small) {
  return parse_config(fmt::format("lattice: {{type: square, size: {}}}\n"
                                  "model: {{type: u1_gauge, J: 1.25, K: 0, compact: false}}\n"
                                  "time: {{beta: {}, dtau: 0.1}}\n",
                                  small ? 8 : 16, small ? 4 : 16),
                      "the default problem", arguments.overrides);
}

}  // namespace

ExitStatus bench_command(const Arguments& arguments) {
  const auto backend = open_device(arguments.device);
  const bool on_cpu = backend->uses_host_memory();
  const Config config = arguments.config.empty()
                            ? default_problem(arguments, on_cpu && arguments.field.empty())
                            : load_config(arguments.config, arguments.overrides);
  if (!config.is_gauge() &&
      (!arguments.field.empty() || std::ranges::count(arguments.parts, "cr") > 0)) {
    throw InputError(config.source + ": model.type: CR is timed for u1_gauge alone");
  }
  const auto baselines = on_cpu ? make_cpu_baselines(*backend) : make_gpu_baselines(*backend);
  const Bench bench{*backend, *baselines, config};
  BenchReport report{
      .device = backend->description(),
      .problem = fmt::format("{} sites × {} slices", config.lattice.ndim, config.time.ltrot),
      .ceilings = bench.ceilings()};
  const auto wanted = [&](const char* part) {
    return arguments.parts.empty() || std::ranges::count(arguments.parts, part) > 0;
  };
  const auto add = [&](const std::vector<Timing>& timings) {
    report.timings.insert(report.timings.end(), timings.begin(), timings.end());
  };
  if (wanted("cr") && config.is_gauge()) add(bench.time_cr(report.ceilings, arguments.field));
  if (wanted("svd")) add(bench.time_svd(report.ceilings));
  if (wanted("inverse")) add(bench.time_inverse(report.ceilings));
  if (wanted("run")) report.run = bench.time_run(arguments.warmup, arguments.sweeps);
  fmt::print("{}", arguments.format == "json" ? format_json(report) : format_table(report));
  return kFinished;
}

}  // namespace dqmc
