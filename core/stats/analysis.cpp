#include "core/stats/analysis.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"

namespace dqmc {
namespace {

void check_mergeable(const std::vector<RunRecord>& runs, const std::vector<std::string>& names) {
  for (std::size_t k = 1; k < runs.size(); ++k) {
    const auto changed = differences(physics_of(runs[k].config), {physics_of(runs[0].config)});
    if (!changed.empty()) {
      throw InputError(fmt::format("{} and {} cannot be merged: they differ in {}", names[0],
                                   names[k], fmt::join(changed, ", ")));
    }
    for (std::size_t earlier = 0; earlier < k; ++earlier) {
      if (runs[earlier].config.run.seed != runs[k].config.run.seed) continue;
      throw InputError(fmt::format("{} and {} cannot be merged: both have run.seed {}",
                                   names[earlier], names[k], runs[k].config.run.seed));
    }
  }
}

// What every run measured.
ObservableSet shared_observables(const std::vector<RunRecord>& runs) {
  Config config = runs.front().config;
  for (const RunRecord& run : runs) {
    const MeasureConfig& measure = run.config.measure;
    config.measure.time_displaced = config.measure.time_displaced && measure.time_displaced;
    std::erase_if(config.measure.groups,
                  [&](const std::string& group) { return !measure.groups.contains(group); });
  }
  return observables_of(config);
}

Bins bins_of(const RunRecord& run, const ObservableSet& wanted) {
  const ObservableSet own = observables_of(run.config);
  const Bins& bins = run.state.bins;
  std::vector<double> means;
  for (Index bin = 0; bin < bins.count(); ++bin) {
    for (const Observable& observable : wanted.list()) {
      if (observable.derive) continue;
      const auto values = Means(own, bins.means(bin))[observable.name];
      means.insert(means.end(), values.begin(), values.end());
    }
  }
  return {run.walkers(), wanted.measured_length(), bins.resolution(), bins.measurements(),
          std::move(means)};
}

void warn_of_run(const RunRecord& run, const std::string& name,
                 std::vector<std::string>& warnings) {
  // G is large next to a zero of the determinant, so a rare error may be far above the mean.
  constexpr double kLargeWrapError = 1e-3;
  constexpr double kLargeMeanWrapError = 1e-6;
  constexpr std::int64_t kRare = 1000;
  const Diagnostics& diagnostics = run.state.diagnostics;
  if (run.state.sweeps_done < run.planned_sweeps()) {
    warnings.push_back(fmt::format("{} is not finished: it has {} of {} sweeps, warm-up included",
                                   name, run.state.sweeps_done, run.planned_sweeps()));
  }
  if (diagnostics.largest_wrap_error > kLargeWrapError ||
      diagnostics.mean_wrap_error() > kLargeMeanWrapError) {
    warnings.push_back(
        fmt::format("{}: the wrap error reached {:.1e}, with a mean of {:.1e}; set "
                    "stabilization.interval below {}",
                    name, diagnostics.largest_wrap_error, diagnostics.mean_wrap_error(),
                    run.stabilization_interval()));
  }
  if (diagnostics.abandoned * kRare > diagnostics.trajectories) {
    warnings.push_back(fmt::format(
        "{}: {} of {} trajectories were rejected because CR failed next to a zero of det M; raise "
        "solver.max_iterations or loosen solver.tolerance",
        name, diagnostics.abandoned, diagnostics.trajectories));
  }
  if (run.config.is_gauge() && run.config.sampler.global_moves == 0) {
    warnings.push_back(fmt::format(
        "{}: global moves are off, so the sign of det M and the windings round tau may be stuck",
        name));
  }
}

void warn_of_estimates(Analysis& analysis) {
  constexpr Index kFewBlocks = 16;
  constexpr Index kShortBlock = 10;
  const Estimates& estimates = analysis.estimates;
  auto& warnings = analysis.warnings;
  if (estimates.blocks < kFewBlocks ||
      (!estimates.independent && analysis.samples < kShortBlock * estimates.blocks)) {
    warnings.push_back(fmt::format(
        "{} samples are too few for reliable error bars; raise run.sweeps", analysis.samples));
  }
  const double sign = Means(analysis.observables, estimates.mean)["sign"][0];
  const double error = Means(analysis.observables, estimates.error)["sign"][0];
  if (sign <= 0 || sign <= 3 * error) {
    warnings.insert(
        warnings.begin(),
        fmt::format("THE SIGN IS ZERO WITHIN ITS ERROR ({:.2g} +- {:.2g}), so no other mean "
                    "or error can be trusted; lower time.beta, or raise run.sweeps",
                    sign, error));
  }
}

void warn_of_hmc(Analysis& analysis) {
  constexpr double kLowAcceptance = 0.4;
  const Estimates& estimates = analysis.estimates;
  auto& warnings = analysis.warnings;
  const Means mean(analysis.observables, estimates.mean);
  if (const double acceptance = mean["hmc_acceptance"][0]; acceptance < kLowAcceptance) {
    warnings.push_back(fmt::format(
        "the HMC acceptance is only {:.2f}; raise run.warmup or sampler.steps", acceptance));
  }
  // Not ⟨e^−ΔH⟩: near zeros of det M its mean rests on trajectories too rare to be seen.
  const double imbalance = mean["hmc_imbalance"][0];
  const double error = Means(analysis.observables, estimates.error)["hmc_imbalance"][0];
  if (std::abs(imbalance) > 5 * error + 0.01) {
    warnings.push_back(fmt::format(
        "hmc_imbalance is {:.3g} +- {:.2g}, not 0: the walkers are not in equilibrium; raise "
        "run.warmup",
        imbalance, error));
  }
}

}  // namespace

Analysis analyze(const std::vector<RunRecord>& runs, const std::vector<std::string>& names) {
  check_mergeable(runs, names);
  Analysis analysis{.observables = shared_observables(runs)};
  for (const std::string& name : move_names(runs.front().config.model)) {
    analysis.moves.push_back({name, 0, 0});
  }
  std::vector<Bins> bins;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const RunRecord& run = runs[k];
    const Diagnostics& diagnostics = run.state.diagnostics;
    bins.push_back(bins_of(run, analysis.observables));
    analysis.walkers += run.walkers();
    analysis.samples += run.walkers() * run.state.bins.measurements();
    analysis.largest_wrap_error =
        std::max(analysis.largest_wrap_error, diagnostics.largest_wrap_error);
    for (std::size_t kind = 0; kind < analysis.moves.size(); ++kind) {
      analysis.moves[kind].proposed += diagnostics.moves.proposed[kind];
      analysis.moves[kind].accepted += diagnostics.moves.accepted[kind];
    }
    warn_of_run(run, names[k], analysis.warnings);
    if (bins.back().length() < run.state.bins.length()) {
      analysis.warnings.push_back(names[k] + ": observables that another file lacks are left out");
    }
  }
  if (analysis.samples == 0) {
    analysis.warnings.emplace_back("nothing has been measured yet");
    return analysis;
  }
  analysis.estimates = estimate(analysis.observables, bins);
  warn_of_estimates(analysis);
  if (runs.front().config.is_gauge()) warn_of_hmc(analysis);
  return analysis;
}

}  // namespace dqmc
