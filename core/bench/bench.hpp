#pragma once

#include <functional>
#include <map>
#include <optional>

#include "core/bench/baselines.hpp"
#include "core/config/config.hpp"

namespace dqmc {

// Seconds for one unit of work.
struct Timing {
  std::string name;
  double seconds;
  std::string baseline;
  double baseline_seconds;
  double roofline_seconds;
  // How far our result is from the baseline's, relative.
  double difference;
};

struct Ceilings {
  double bytes_per_second;  // of a copy, reads and writes both counted
  double flops;             // of a large real matrix product
};

struct RunTiming {
  int walkers;
  Index warmup;
  Index sweeps;
  int steps;
  double acceptance;
  double cr_iterations;
  double seconds;
  std::map<std::string, double> phase_seconds;
};

struct BenchReport {
  std::string device;
  std::string problem;
  Ceilings ceilings;
  std::vector<Timing> timings;
  std::optional<RunTiming> run;
};

struct Bench {
  Backend& backend;
  Baselines& baselines;
  const Config& config;

  // The median of a few calls, after one that is not timed. `prepare` runs before each, untimed.
  double median_seconds(const std::function<void()>& prepare,
                        const std::function<void()>& work) const;

  [[nodiscard]] Ceilings ceilings() const;
  // On /zep and /b of the file, or on a starting field if the path is empty.
  [[nodiscard]] std::vector<Timing> time_cr(Ceilings limits,
                                            const std::filesystem::path& field) const;
  [[nodiscard]] std::vector<Timing> time_svd(Ceilings limits) const;
  [[nodiscard]] RunTiming time_run(Index warmup, Index sweeps) const;
};

std::string format_table(const BenchReport& report);
std::string format_json(const BenchReport& report);

}  // namespace dqmc
