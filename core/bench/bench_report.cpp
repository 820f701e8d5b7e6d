#include <fmt/core.h>

#include <nlohmann/json.hpp>

#include "core/bench/bench.hpp"

namespace dqmc {
namespace {

std::string duration(double seconds) {
  if (seconds < 1e-3) return fmt::format("{:.4g} µs", 1e6 * seconds);
  return seconds < 1 ? fmt::format("{:.4g} ms", 1e3 * seconds) : fmt::format("{:.4g} s", seconds);
}

double trajectories_per_second(const RunTiming& run) {
  return static_cast<double>(run.walkers * run.sweeps) / run.seconds;
}

}  // namespace

std::string format_table(const BenchReport& report) {
  std::string table = fmt::format(
      "{} on {}\ncopy {:.4g} GB/s, matrix product {:.4g} GFLOP/s\n", report.problem, report.device,
      report.ceilings.bytes_per_second / 1e9, report.ceilings.flops / 1e9);
  constexpr const char* kRow = "{:<50} {:>9} {:>9} {:>9} {:>8} {:>10}  {}\n";
  if (!report.timings.empty()) {
    table += "\n" + fmt::format(kRow, "work", "time", "roofline", "baseline", "speed-up",
                                "difference", "the baseline is");
  }
  for (const Timing& timing : report.timings) {
    table += fmt::format(kRow, timing.name, duration(timing.seconds),
                         duration(timing.roofline_seconds), duration(timing.baseline_seconds),
                         fmt::format("{:.1f}×", timing.baseline_seconds / timing.seconds),
                         fmt::format("{:.0e}", timing.difference), timing.baseline);
  }
  if (!report.run) return table;
  const RunTiming& run = *report.run;
  table += fmt::format(
      "\nwhole run: {:.4g} trajectories a second, measurements included\n"
      "{} walkers, {} sweeps after {} of warm-up; {} steps, acceptance {:.2f}, {:.0f} CR "
      "iterations "
      "a solve\n",
      trajectories_per_second(run), run.walkers, run.sweeps, run.warmup, run.steps, run.acceptance,
      run.cr_iterations);
  for (const auto& [phase, seconds] : run.phase_seconds) {
    table += fmt::format("  {:<24} {:>9} a sweep {:>5.1f}%\n", phase,
                         duration(seconds / static_cast<double>(run.sweeps)),
                         100 * seconds / run.seconds);
  }
  return table;
}

std::string format_json(const BenchReport& report) {
  using Json = nlohmann::ordered_json;
  Json json{{"device", report.device},
            {"problem", report.problem},
            {"copy_bytes_per_second", report.ceilings.bytes_per_second},
            {"matrix_product_flops", report.ceilings.flops},
            {"timings", Json::array()}};
  for (const Timing& timing : report.timings) {
    json["timings"].push_back({{"name", timing.name},
                               {"seconds", timing.seconds},
                               {"roofline_seconds", timing.roofline_seconds},
                               {"baseline", timing.baseline},
                               {"baseline_seconds", timing.baseline_seconds},
                               {"speedup", timing.baseline_seconds / timing.seconds},
                               {"difference", timing.difference}});
  }
  if (report.run) {
    const RunTiming& run = *report.run;
    json["run"] = {{"trajectories_per_second", trajectories_per_second(run)},
                   {"walkers", run.walkers},
                   {"warmup", run.warmup},
                   {"sweeps", run.sweeps},
                   {"steps", run.steps},
                   {"acceptance", run.acceptance},
                   {"cr_iterations", run.cr_iterations},
                   {"seconds", run.seconds},
                   {"phase_seconds", run.phase_seconds}};
  }
  return json.dump(2) + "\n";
}

}  // namespace dqmc
