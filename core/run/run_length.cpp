#include "core/run/run_length.hpp"

#include <fmt/format.h>

#include <bit>

#include "core/results/error_target.hpp"
#include "core/results/warnings.hpp"
#include "core/stats/mixing.hpp"

namespace dqmc {
namespace {

Index first_look_from(Index measurements) {
  const auto count = static_cast<std::uint64_t>(std::max(measurements, kFirstLook));
  const auto stride = static_cast<Index>(std::bit_floor(count) / 4);
  return ceil_div(static_cast<Index>(count), stride) * stride;
}

Index most_sweeps(const RunRecord& step) {
  constexpr Index kMostUnasked = 1000000;
  const RunOptions& requested = step.requested.run;
  if (!requested.automatic_sweeps) return requested.sweeps;
  return std::max(kMostUnasked, Index{64} * step.config.measure.every);
}

double worth_of_sample(const RunRecord& step) {
  return step.config.model.sampler->worth_of_sample(step.config.sampler);
}

// A warm-up that had to grow has shown slow chains. Their rare excursions may be missing from a
// short run, which would then look fast.
double least_sweeps(const RunRecord& step) {
  constexpr double kSamples = 1024;
  constexpr double kWatchedStretches = 96;
  const double walkers = step.walkers() * worth_of_sample(step);
  const Steering& steering = step.state.of<Steering>();
  const double stretches = step.config.run.warmup >= kLongestWarmup
                               ? 1
                               : std::clamp(kWatchedStretches / walkers, 1.0, 6.0);
  return std::max(
      steering.round_start > 0 ? stretches * static_cast<double>(steering.watched_sweeps) : 0,
      step.config.measure.every * std::max<double>(kFirstLook, kSamples / walkers));
}

// Those that are derived from arrays are slow to find for each bin, so only these are.
std::vector<double> deviations_of(const RunRecord& run, const ObservableSet& some) {
  return deviations_of_bins(some, {run.state.bins.part(run.observables.offsets_of(some))});
}

// The largest among the scalars. Both are from quantiles of the bins: a run that went on only if it
// had met a rare excursion would dilute those, and be biased.
struct TypicalBins {
  double autocorrelation_time = 0.5;
  double skew = 0;  // from 0 to 1
};

TypicalBins typical_bins(const RunRecord& step, const Analysis& analysis) {
  constexpr double kQuartilesOfNormal = 1.349;
  const ObservableSet scalars = step.observables.scalars();
  const std::vector<double> deviations = deviations_of(step, scalars);
  TypicalBins worst;
  for (const auto& [name, time] : analysis.autocorrelation_times) {
    const Observable* own = scalars.find(name);
    if (own == nullptr || !own->sign_weighted) continue;
    std::vector<double> bins = picked(deviations, scalars.length(), {own->offset});
    std::ranges::sort(bins);
    const auto at = [&](std::size_t percent) { return bins[percent * bins.size() / 100]; };
    const double variance =
        abs2((at(75) - at(25)) / kQuartilesOfNormal) / static_cast<double>(bins.size());
    worst = {std::fmax(worst.autocorrelation_time,
                       time * variance /
                           abs2(Means(analysis.observables, analysis.estimates.error)[name][0])),
             std::fmax(worst.skew, std::abs(at(95) + at(5) - 2 * at(50)) / (at(95) - at(5)))};
  }
  return worst;
}

// Slow chains that are skewed make long excursions, and an error bar covers only after many.
double samples_to_trust(TypicalBins bins) {
  constexpr double kSlow = 2.5;
  constexpr double kSkewByChance = 0.35;
  const double time = bins.autocorrelation_time;
  const double for_skew = time > kSlow ? 1 + 6 * std::max(bins.skew - kSkewByChance, 0.0) : 1;
  return 2 * time * kIndependentSamples * std::clamp(time / kSlow, 1.0, 2.0) * for_skew;
}

// Frozen chains would never get there, so the wait has an end.
double sweeps_to_mix(const RunRecord& scalars, const Analysis& analysis) {
  constexpr double kSignificant = 2;
  const Estimates& estimates = analysis.estimates;
  double factor = shortest_safe_block(analysis).first * static_cast<double>(estimates.blocks) /
                  static_cast<double>(estimates.samples);
  const double longest =
      static_cast<double>(scalars.measurements()) * std::clamp(scalars.walkers(), 16, 64) / 128;
  for (const RunRecord& step : scalars.main_steps()) {
    const TypicalBins bins =
        scalars.steps.empty() ? typical_bins(step, analysis) : typical_bins(step, analyze(step));
    factor = std::max(factor, samples_to_trust(bins) / worth_of_sample(step) /
                                  static_cast<double>(estimates.samples));
    // The further chains have no autocorrelation times, but they are watched.
    if (unsettled_observable(step.catalogue.summary(), step.state.watched, {longest, kSignificant}))
      factor = std::max(factor, 1.5);
  }
  return std::min(factor * static_cast<double>(scalars.sweeps_after_warmup()),
                  scalars.longest_wait());
}

// Single bins are many, so their scatter keeps a run from ending on an error of its few blocks that
// is small by chance.
Estimates with_cautious_errors(const RunRecord& scalars, Estimates estimates) {
  const Bins& bins = scalars.state.bins;
  const auto& targets = scalars.config.run.target_error;
  const ObservableSet wanted = scalars.observables.needed_for(
      [&](const Observable& own) { return targets.contains(own.name); });
  const std::vector<double> deviations = deviations_of(scalars, wanted);
  for (const auto& [name, target] : targets) {
    const Index k = scalars.observables.find(name)->offset;
    double variance = abs2(estimates.remainder[k]);
    for (Index bin = 0;
         const double deviation : picked(deviations, wanted.length(), {wanted.find(name)->offset}))
      variance += abs2(deviation * static_cast<double>(bins.samples(bin++)) /
                       static_cast<double>(estimates.samples));
    estimates.error[k] = std::max(estimates.error[k], std::sqrt(variance));
  }
  return estimates;
}

// Even if the mean, which a share refers to, is two errors larger than it seems.
double least_shortfall(const TargetReach& reach) {
  return reach.shortfall / abs2(reach.target.in_percent ? 1 + 2 * reach.error / 100 : 1);
}

}  // namespace

bool is_time_to_look(const RunRecord& step) {
  return step.sweeps_after_warmup() % step.config.measure.every == 0 &&
         step.measurements() == first_look_from(step.measurements());
}

Index sweeps_to_plan(const RunRecord& record, double needed) {
  const RunRecord& step = record.sampled().front();
  const Index most = most_sweeps(step);
  if (!step.requested.run.finds_its_length()) return most;
  const int every = step.config.measure.every;
  const double sweeps = std::fmin(std::max(needed, least_sweeps(step)), static_cast<double>(most));
  return std::min(most, every * first_look_from(static_cast<Index>(std::ceil(sweeps / every))));
}

Outlook outlook_of(const RunRecord& scalars, const Analysis& analysis) {
  constexpr double kPatienceWithSign = 16;
  const RunRecord& step = scalars.sampled().front();
  const auto done = static_cast<double>(scalars.sweeps_after_warmup());
  const Index place = analysis.observables.find("sign")->offset;
  const double sign_in_errors = analysis.estimates.mean[place] / analysis.estimates.error[place];
  const bool has_sign = sign_in_errors > 3;
  const double for_sign = done * (has_sign ? abs2(10 / sign_in_errors) : 4);
  const double for_trust = std::max(sweeps_to_mix(scalars, analysis),
                                    std::min(for_sign, kPatienceWithSign * least_sweeps(step)));
  const std::vector<TargetReach> targets = reach_of_targets(
      scalars.config, scalars.observables, with_cautious_errors(scalars, analysis.estimates));
  if (targets.empty()) return {sweeps_to_plan(scalars, for_trust), ""};

  const TargetReach& furthest = targets.front();
  const double needed = std::max({for_trust, for_sign, done * furthest.shortfall});
  const auto is_out_of_reach = [&](const TargetReach& reach) {
    return !(done * least_shortfall(reach) < 2 * static_cast<double>(most_sweeps(step)));
  };
  const bool gives_up = step.requested.run.automatic_sweeps &&
                        (!has_sign || std::ranges::any_of(targets, is_out_of_reach));
  return {sweeps_to_plan(scalars, gives_up ? for_trust : needed),
          fmt::format("{} has {}", furthest.name, furthest.text()), has_sign ? needed : HUGE_VAL};
}

Index sweeps_to_plan(const RunRecord& record) {
  const RunRecord& step = record.sampled().front();
  if (!is_time_to_look(step))
    return sweeps_to_plan(record, static_cast<double>(step.sweeps_after_warmup()));
  const RunRecord scalars = scalars_of(record);
  return outlook_of(scalars, analyze(scalars)).sweeps;
}

}  // namespace dqmc
