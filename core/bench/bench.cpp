#include "core/bench/bench.hpp"

#include <sys/resource.h>

#include <algorithm>

#include "core/parallel/vectors.hpp"
#include "core/results/analysis.hpp"
#include "core/run/plan.hpp"
#include "core/run/preflight.hpp"
#include "core/run/simulation.hpp"
#include "core/sampler/determinant.hpp"
#include "core/sampler/step_tuner.hpp"

namespace dqmc {
namespace {

void add_hmc_figures(const RunRecord& record, RunTiming& timing) {
  timing.figures.emplace_back("steps",
                              record.state.of<StepTuner>().schedule(record.config.sampler).steps);
  if (record.measurements() == 0) return;
  const std::vector runs{record};
  const Analysis analysis = analyze({runs, {"bench"}});
  const Means mean(analysis.observables, analysis.estimates.mean);
  for (const char* name : {"cr_iterations", "hmc_exp_minus_dh"}) {
    if (analysis.observables.find(name) != nullptr)
      timing.figures.emplace_back(name, mean[name][0]);
  }
  for (const std::string name : {"spin_af", "density_af"}) {
    const auto time = analysis.autocorrelation_times.find(name);
    if (time == analysis.autocorrelation_times.end() || !analysis.estimates.has_enough_samples())
      continue;
    timing.figures.emplace_back(name + "_tau_int", time->second);
    timing.figures.emplace_back(
        "seconds_per_" + name,
        2 * time->second * timing.seconds / static_cast<double>(analysis.estimates.samples));
  }
}

}  // namespace

double Bench::median_seconds(const std::function<void()>& prepare,
                             const std::function<void()>& work) const {
  constexpr int kRepeats = 5;
  std::vector<double> times;
  for (int k = 0; k <= kRepeats; ++k) {
    prepare();
    backend.synchronize();
    const Stopwatch stopwatch;
    work();
    backend.synchronize();
    if (k > 0) times.push_back(stopwatch.seconds());
  }
  std::ranges::sort(times);
  return times[kRepeats / 2];
}

Ceilings Bench::ceilings() const {
  // Both far larger than any cache.
  const MatrixBatch batch = backend.uses_host_memory()
                                ? MatrixBatch{512, std::max(64, backend.saturating_matrices(1))}
                                : MatrixBatch{2048, 16};
  Buffer<double> a(backend, batch.elements());
  Buffer<double> b(backend, batch.elements());
  draw_normal(backend, 1, {{1, 0}, Purpose::kBenchmark, a.size(), 1, a.data()});
  const double copy = median_seconds([] {}, [&] { b.copy_from(a.data()); });
  const double product =
      median_seconds([] {},
                     [&] {
                       backend.dense<double>().multiply(batch.at(a.data()), batch.at(a.data()),
                                                        batch.at(b.data()), 1, 0);
                     });
  const auto elements = static_cast<double>(batch.elements());
  return {2 * sizeof(double) * elements / copy, 2 * elements * batch.n / product};
}

RunTiming Bench::time_run(Index warmup, Index sweeps) const {
  Config shortened = config;
  shortened.run.set_lengths(warmup, sweeps);
  const double free_before = backend.free_bytes();
  RunRecord record = plan_run(backend, shortened);
  require_trial_state(backend, config);
  Simulation simulation(backend, record);
  for (Index k = 0; k < warmup; ++k) simulation.sweep();

  const Stopwatch stopwatch;
  double accepted = 0;
  for (Index k = 0; k < sweeps; ++k) accepted += simulation.sweep();
  RunTiming timing{record.walkers(), warmup, sweeps, stopwatch.seconds()};

  const Diagnostics& diagnostics = record.state.diagnostics;
  timing.figures = {{"acceptance", accepted / static_cast<double>(sweeps)},
                    {"stabilization_interval", record.stabilization_interval()},
                    {"largest_wrap_error", diagnostics.largest_wrap_error},
                    {"mean_wrap_error", diagnostics.mean_wrap_error()}};
  if (record.observables.find("hmc_acceptance") != nullptr) {
    add_hmc_figures(record, timing);
  } else if (const auto members = record.config.sampler.population) {
    const double steps = 1.0 * record.walkers() * *members * config.time.window();
    timing.figures = {
        {"population", *members},
        {"walker_steps_per_second", steps * static_cast<double>(sweeps) / timing.seconds}};
  } else {
    timing.figures.emplace_back("jacobi_fallbacks", record.state.of<JacobiFallbacks>().count);
  }
  if (!backend.uses_host_memory())
    timing.figures.emplace_back("device_gigabytes", 1e-9 * (free_before - backend.free_bytes()));
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  timing.figures.emplace_back("peak_host_gigabytes",
                              1024e-9 * static_cast<double>(usage.ru_maxrss));

  // One period of the measurements.
  const int profiled = static_cast<int>(std::min<Index>(config.measure.every, sweeps));
  simulation.profile().enable();
  for (int k = 0; k < profiled; ++k) simulation.sweep();
  for (const auto& [name, phase] : simulation.profile().phases()) {
    timing.phases[name] = {phase.seconds / profiled,
                           {phase.cost.flops / profiled, phase.cost.bytes / profiled}};
  }
  return timing;
}

}  // namespace dqmc
