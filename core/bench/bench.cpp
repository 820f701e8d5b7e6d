#include "core/bench/bench.hpp"

#include <algorithm>

#include "core/backend/vectors.hpp"
#include "core/run/simulation.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {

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
                                ? MatrixBatch{512, std::max(64, backend.saturating_walkers(1))}
                                : MatrixBatch{2048, 16};
  Buffer<double> a(backend, batch.elements());
  Buffer<double> b(backend, batch.elements());
  draw_normal(backend, 1, {{1, 0}, Purpose::kBenchmark, a.size(), 1, a.data()});
  const double copy = median_seconds([] {}, [&] { b.copy_from(a.data()); });
  const double product =
      median_seconds([] {},
                     [&] {
                       backend.dense<double>().multiply(batch, Form::kPlain, a.data(), Form::kPlain,
                                                        a.data(), b.data());
                     });
  const auto elements = static_cast<double>(batch.elements());
  return {2 * sizeof(double) * elements / copy, 2 * elements * batch.n / product};
}

RunTiming Bench::time_run(Index warmup, Index sweeps) const {
  Config shortened = config;
  shortened.run.warmup = warmup;
  shortened.run.sweeps = sweeps;
  RunRecord record = plan_run(backend, shortened);
  Simulation simulation(backend, record);
  for (Index k = 0; k < warmup; ++k) simulation.sweep();

  simulation.profile().enable();
  const Stopwatch stopwatch;
  double accepted = 0;
  for (Index k = 0; k < sweeps; ++k) accepted += simulation.sweep();
  const double seconds = stopwatch.seconds();

  const ObservableSet observables = gauge_observables(config);
  const Bins& bins = record.state.bins;
  return {record.walkers(),
          warmup,
          sweeps,
          record.state.tuner.schedule(config.sampler).steps,
          accepted / static_cast<double>(sweeps),
          bins.count() > 0
              ? Means(observables, estimate(observables, {&bins, 1}).mean)["cr_iterations"][0]
              : std::nan(""),
          seconds,
          simulation.profile().seconds()};
}

}  // namespace dqmc
