#include "core/run/time_estimate.hpp"

#include <algorithm>
#include <cmath>

#include "core/path/path_shape.hpp"
#include "core/results/error_target.hpp"
#include "core/results/limits.hpp"
#include "core/run/plan.hpp"
#include "core/run/run_length.hpp"
#include "core/run/simulation.hpp"

namespace dqmc {
namespace {

struct Trial {
  double plain;  // seconds for a sweep
  double measured;
  double sweeps_for_targets;
};

double sweeps_for_targets(const RunRecord& record) {
  if (record.config.run.target_error.empty() || record.state.bins.count() < 2) return 0;
  const std::vector<TargetReach> targets = reach_of_targets(
      record.config, record.observables, estimate(record.observables, {{record.state.bins}}));
  return targets.empty() ? 0
                         : targets.front().shortfall * static_cast<double>(record.measurements());
}

// The mean over the later half, by when HMC's step and iterations are nearer their final values.
double seconds_of_sweeps(Simulation& simulation, double budget, Index most) {
  const Stopwatch stopwatch;
  std::vector<double> ends{0};
  while (std::ssize(ends) <= most && (ends.size() < 2 || ends.back() < budget)) {
    simulation.sweep();
    ends.push_back(stopwatch.seconds());
  }
  const std::size_t middle = (ends.size() - 1) / 2;
  return (ends.back() - ends[middle]) / static_cast<double>(ends.size() - 1 - middle);
}

// To as few as keep a CPU busy. Returns their share of the walkers.
double thin_populations(const Backend& backend, Config& config) {
  const std::optional<int> members = config.sampler.population;
  if (!members || !backend.uses_host_memory()) return 1;
  const int before = *members * config.run.walkers.value_or(1);
  const int populations = std::max(backend.saturating_matrices(1) / 4, 2);
  config.run.walkers = populations;
  config.sampler.population = std::min(*members, 2 * kSmallestPopulation);
  return 1.0 * populations * *config.sampler.population / before;
}

Trial trial(Backend& backend, Config config, int ltrot, double budget) {
  constexpr Index kMostSweeps = 200;
  if (!config.time.is_thermal())
    config.time.projection =
        std::max(static_cast<int>(Index{config.time.projection} * ltrot / config.time.ltrot), 1);
  if (config.sampler.release) *config.sampler.release *= 1.0 * ltrot / config.time.ltrot;
  config.time.ltrot = ltrot;
  config.time_ranks = 1;
  config.measure.every = 1;
  config.make_model();
  config.model.tuned_density.reset();
  config.run.fields_from.clear();
  config.run.replica.reset();
  config.run.warmup = config.run.sweeps = kMostSweeps;
  const double share = thin_populations(backend, config);
  RunRecord record = plan_run(backend, config);
  Simulation simulation(backend, record);
  // Their first sweep walks much further than any other.
  if (config.sampler.has_populations()) simulation.sweep();
  const double plain = seconds_of_sweeps(simulation, budget / 2, kMostSweeps);
  record.config.run.warmup = record.state.sweeps_done;
  const double measured = seconds_of_sweeps(simulation, budget / 2, kMostSweeps);
  return {plain / share, measured / share, share * sweeps_for_targets(record)};
}

}  // namespace

TimeEstimate estimate_time(Backend& backend, const RunRecord& record, double budget) {
  constexpr int kFewestSlices = 10;
  const Config& planned = record.main_steps().back().config;
  const Sampler& sampler = *planned.model.sampler;
  const CostLaw law = sampler.cost_law();
  const double exponent = law.power_of_ltrot;
  const int whole = planned.time.ltrot;
  int ltrot = std::min(kFewestSlices, whole);
  const double first = trial(backend, planned, ltrot, budget / 20).plain;
  const double affordable = ltrot * std::pow(budget / law.sweeps_to_settle / first, 1 / exponent);
  ltrot = static_cast<int>(std::clamp<double>(affordable, ltrot, whole));

  const auto [plain, measured, for_targets] = trial(backend, planned, ltrot, budget);
  double variance = 0;
  for (const double weight : weights_of_steps(record.config)) variance += abs2(weight);
  const Index sweeps = sweeps_to_plan(record, variance * for_targets);
  const auto warmup = static_cast<double>(planned.run.warmup);
  const double measurements =
      static_cast<double>(sweeps) / planned.measure.every +
      (planned.tunes_density() && !law.measures_within_sweep
           ? warmup
           : static_cast<double>(record.state.of<Steering>().watched_sweeps));
  double length = 0;
  for (const RunRecord& step : record.sampled())
    length += std::pow(static_cast<double>(step.config.time.ltrot) / ltrot, exponent);
  // A swap takes the products of the other field, and then those of the one that stays.
  constexpr double kWithSwaps = 1.7;
  return {(planned.run.replica ? kWithSwaps : 1) * length *
              ((warmup + static_cast<double>(sweeps)) * plain +
               measurements * std::max(measured - plain, 0.0)),
          sweeps};
}

}  // namespace dqmc
