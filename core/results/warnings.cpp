#include "core/results/warnings.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/config/remarks.hpp"
#include "core/measure/window_drift.hpp"
#include "core/results/density_shift.hpp"
#include "core/results/error_target.hpp"
#include "core/results/limits.hpp"
#include "core/results/tails.hpp"
#include "core/stats/mixing.hpp"

namespace dqmc {
namespace {

class Judge {
 public:
  Judge(const MergedRuns& merged, const Analysis& analysis)
      : merged_(merged),
        analysis_(analysis),
        mean_(analysis.observables, analysis.estimates.mean),
        error_(analysis.observables, analysis.estimates.error) {}

  std::vector<std::string> all() && {
    const bool measured = analysis_.estimates.samples > 0;
    if (measured) of_sign();
    for (std::size_t k = 0; k < merged_.runs().size(); ++k)
      of_run(merged_.runs()[k], merged_.names()[k]);
    if (const auto text = trotter_warning(merged_.runs().front().config)) add("{}", *text);
    if (!measured) {
      add("nothing has been measured yet");
      return std::move(list_);
    }
    if (merged_.share_mu()) {
      of_blocks();
      of_drift();
    }
    if (!is_limit()) of_sampled_means();
    of_targets();
    return std::move(list_);
  }

  std::vector<std::string> within_limit() && {
    of_chains(merged_.runs().front(), merged_.names().front());
    if (analysis_.estimates.samples > 0) of_sampled_means();
    return std::move(list_);
  }

  std::vector<std::string> within_merge(bool is_pooled) && {
    if (!is_pooled) {
      of_sign();
      of_blocks();
    }
    of_drift();
    if (!is_limit()) {
      of_acceptance();
      of_density();
    }
    for (std::string& text : list_) text.insert(0, merged_.names().front() + ": ");
    return std::move(list_);
  }

 private:
  template <class... Values>
  void add(fmt::format_string<Values...> format, Values&&... values) {
    list_.push_back(fmt::format(format, std::forward<Values>(values)...));
  }

  [[nodiscard]] bool is_limit() const { return !merged_.runs().front().steps.empty(); }

  void of_sampled_means() {
    std::ranges::move(warnings_of_tails(merged_, analysis_), std::back_inserter(list_));
    of_window();
    of_remainder();
    of_acceptance();
    if (merged_.runs().size() == 1) of_density();
  }

  void of_sign() {
    constexpr double kPoorSign = 0.1;
    const double sign = mean_["sign"][0];
    const double error = error_["sign"][0];
    const Config& config = merged_.runs().front().config;
    const char* length = config.time.is_thermal() ? "beta" : "theta";
    const bool has_other_way = !config.time.is_thermal() &&
                               config.model.sampler->continuous.empty() &&
                               !config.sampler.has_populations();
    const char* other_way =
        has_other_way ? ", or accept the bias of sampler.type: constrained_path" : "";
    if (sign <= 0 || sign <= 3 * error) {
      add("THE SIGN IS ZERO WITHIN ITS ERROR ({:.2g} +- {:.2g}), so no other mean "
          "or error can be trusted; lower time.{}, or raise run.sweeps{}",
          sign, error, length, other_way);
    } else if (sign < kPoorSign || sign < 10 * error) {
      add("the sign is poor ({:.2g} +- {:.2g}), which makes all errors large and skewed; lower "
          "time.{}, or raise run.sweeps{}",
          sign, error, length, other_way);
    }
  }

  void of_run(const RunRecord& run, const std::string& name) {
    constexpr double kSignificant = 5;
    if (!run.is_finished()) {
      add("{} is not finished: it has {} of {} sweeps, warm-up included", name,
          run.state.sweeps_done, run.planned_sweeps());
    }
    if (run.steps.empty()) of_chains(run, name);
    if (const auto scalar = run.state.bins.count() > 1 ? scalar_with_short_theta(run, kSignificant)
                                                       : std::nullopt) {
      add("{}: time.theta may be too short: {} still changes from theta = {:.4g} to {:.4g}; set a "
          "longer one",
          name, *scalar, run.steps.back().config.time.theta(), run.config.time.theta());
    }
    const auto is_lost = [&](const Observable& own) {
      return !is_mean_weight(own.name) && analysis_.catalogue.find(own.name) == nullptr;
    };
    if (std::ranges::any_of(run.catalogue.list(), is_lost)) {
      add("{}: observables that another file lacks, or defines differently, are left out", name);
    }
  }

  void of_chains(const RunRecord& run, const std::string& name) {
    const Diagnostics& diagnostics = run.state.diagnostics;
    if (diagnostics.has_large_wrap_errors()) {
      add("{}: the wrap error reached {:.1e}, with a mean of {:.1e}; set "
          "stabilization.interval below {}",
          name, diagnostics.largest_wrap_error, diagnostics.mean_wrap_error(),
          run.stabilization_interval());
    }
    for (const std::string& note : run.notes) add("{}: {}", name, note);
    const JudgedRun judged{name,          run.config.algorithm(), run.state,
                           run.walkers(), run.config.run.warmup,  analysis_.moves};
    for (const ChainPart* part : run.config.model.sampler->parts())
      part->warn_of_run(judged, list_);
    of_mixing(run, name);
  }

  // The length of a warm-up from other fields says nothing.
  void of_mixing(const RunRecord& run, const std::string& name) {
    constexpr double kSignificant = 4.5;
    const RunOptions& options = run.config.run;
    if (run.measurements() < kFirstLook || !options.start_from.empty()) return;
    const double longest = static_cast<double>(options.warmup) / 4 / run.config.measure.every;
    if (const auto slow = unsettled_observable(run.catalogue.summary(), run.state.watched,
                                               {longest, kSignificant})) {
      add("{}: the walkers have not settled: {} stays correlated for much of the warm-up of {} "
          "sweeps, so means may be biased; raise run.warmup",
          name, *slow, options.warmup);
    }
  }

  void of_blocks() {
    const Estimates& estimates = analysis_.estimates;
    if (!estimates.has_enough_samples()) {
      return add("{} samples in {} bins are too few for reliable error bars; raise run.sweeps",
                 estimates.samples, estimates.blocks);
    }
    const auto [shortest, slowest] = shortest_safe_block(analysis_);
    const Index block = estimates.samples / estimates.blocks;
    if (static_cast<double>(block) >= shortest) return of_wait(slowest);
    add("there are too few independent bins: {} has an autocorrelation time of at least {:.2g} "
        "measurements and a bin has {}, so "
        "errors may be too small; raise run.sweeps, or run 16 or more walkers",
        slowest, analysis_.autocorrelation_times.at(slowest), block);
  }

  // A run that finds its own length does not wait for ever for its slowest scalar.
  void of_wait(const std::string& slowest) {
    const RunRecord& run = merged_.runs().front();
    const auto time = analysis_.autocorrelation_times.find(slowest);
    if (time == analysis_.autocorrelation_times.end() ||
        !run.sampled().front().requested.run.automatic_sweeps ||
        static_cast<double>(run.sweeps_after_warmup()) < run.longest_wait())
      return;
    const double samples = static_cast<double>(analysis_.estimates.samples) / (2 * time->second);
    if (samples >= kIndependentSamples) return;
    add("{} has only {:.0f} independent samples, so errors may be too small; raise run.sweeps",
        slowest, samples);
  }

  // The first quarter against the second half. The late error stands for both, since drift
  // would inflate the early one.
  void of_drift() {
    constexpr double kSignificant = 5;
    const ObservableSet scalars = merged_.observables().scalars();
    const BinsOfRuns bins = merged_.bins(scalars);
    std::vector<Stretch> first;
    std::vector<Stretch> last;
    for (const Stretch& run : merged_.kept(bins)) {
      if (run.rows() < 3) continue;
      first.push_back(
          {run.bins, run.first_row, run.first_row + std::max<Index>(run.rows() / 4, 1)});
      last.push_back({run.bins, run.first_row + run.rows() / 2});
    }
    if (first.empty()) return;
    const Estimates early = estimate(scalars, first);
    const Estimates late = estimate(scalars, last);
    if (!late.has_enough_samples()) return;
    const double spread =
        std::sqrt(1 + static_cast<double>(late.samples) / static_cast<double>(early.samples));
    std::pair<double, std::string> worst;
    for (const Observable& scalar : scalars.list()) {
      const Index k = scalar.offset;
      if (!scalar.sign_weighted || !late.scatters(k)) continue;
      // A rare large sample among the early ones is no drift.
      const double error =
          std::max(spread * late.error[k], early.independent ? early.error[k] : early.error[k] / 2);
      worst = std::max(worst, {std::abs(early.mean[k] - late.mean[k]) / error, scalar.name});
    }
    if (worst.first <= kSignificant) return;
    add("{} drifts after warm-up: its first quarter is {:.1f} errors from its second half; use "
        "--skip 25%, or raise run.warmup",
        worst.second, worst.first);
  }

  void of_window() {
    constexpr double kSignificant = 5;
    constexpr double kRounding = 1e-6;
    if (!mean_.has(kWindowDrift) || !analysis_.estimates.has_enough_samples()) return;
    const std::vector<std::string> names =
        drifting_scalars(merged_.runs().front().catalogue.list());
    const char* observable = mean_.has(kNetWindowDrift) ? kNetWindowDrift : kWindowDrift;
    const auto drifts = mean_[observable];
    std::pair<double, std::size_t> worst;
    for (std::size_t k = 0; k < std::min(names.size(), drifts.size()); ++k)
      worst = std::max(worst, {std::abs(drifts[k]) / (error_[observable][k] + kRounding), k});
    if (worst.first <= kSignificant) return;
    add("time.theta is too short: {} is {:.2g} {} at the {}, "
        "which is {:.0f} errors, "
        "and its mean may be further off; raise time.theta",
        names[worst.second], std::abs(drifts[worst.second]),
        drifts[worst.second] > 0 ? "higher" : "lower",
        merged_.runs().front().config.fermions().projects_one_side
            ? "end of the window than at its start"
            : "ends of the window than in its middle",
        worst.first);
  }

  // A remainder below the error bar is no concern.
  void of_remainder() {
    constexpr double kNegligible = 1e-5;
    const auto [energy, enough_theta] = merged_.runs().front().state.of<ProjectionRemainder>();
    if (energy <= kNegligible || !(energy > error_["internal_energy"][0])) return;
    if (std::isinf(enough_theta)) {
      return add(
          "this is an excited state: by exact diagonalization, model.trial leads to an "
          "internal_energy {:.2g} above the ground state's; leave model.trial out",
          energy);
    }
    add("time.theta is too short: by exact diagonalization, excited states still raise "
        "internal_energy by {:.2g}; raise time.theta to {}",
        energy, enough_theta);
  }

  void of_acceptance() {
    const auto estimate_of = [&](std::string_view name) {
      return mean_.has(name) ? std::optional(Estimate{mean_[name][0], error_[name][0]})
                             : std::nullopt;
    };
    for (const ChainPart* part : merged_.runs().front().config.model.sampler->parts())
      part->warn_of_means(estimate_of, list_);
  }

  void of_density() {
    const RunRecord& run = merged_.runs().front();
    if (const std::optional<double> reached = missed_density(run, 1)) {
      add("the density reached is {:.4f}, not {}{}; raise run.warmup", *reached,
          run.config.couplings.density.value_or(0),
          run.is_at_density() ? ", which is too far to correct the results for" : "");
    }
  }

  void of_targets() {
    const RunRecord& run = merged_.runs().front();
    for (const TargetReach& reach :
         reach_of_targets(run.config, analysis_.observables, analysis_.estimates)) {
      if (reach.is_met()) continue;
      const double sweeps = reach.shortfall * static_cast<double>(run.sweeps_after_warmup());
      add("run.target_error is not met for {}: it has {}, which {}", reach.name, reach.text(),
          std::isfinite(sweeps) && reach.shortfall > 1
              ? fmt::format("would take about {:.2g} sweeps; raise run.sweeps", sweeps)
              : "more sweeps may never reach");
    }
  }

  const MergedRuns& merged_;
  const Analysis& analysis_;
  Means mean_;
  Means error_;
  std::vector<std::string> list_;
};

}  // namespace

std::vector<std::string> warnings_of(const MergedRuns& merged, const Analysis& analysis) {
  return Judge(merged, analysis).all();
}

std::vector<std::string> warnings_of_step(const MergedRuns& step, const Analysis& analysis) {
  return Judge(step, analysis).within_limit();
}

std::pair<double, std::string> shortest_safe_block(const Analysis& analysis) {
  // Shorter blocks leave the error more than 5% too small.
  constexpr double kTimesInBlock = 10;
  std::pair<double, std::string> slowest;
  if (analysis.estimates.independent) return slowest;
  for (const auto& [name, time] : analysis.autocorrelation_times) {
    if (name == "sign" || analysis.observables.find(name)->sign_weighted)
      slowest = std::max(slowest, {kTimesInBlock * time, name});
  }
  return slowest;
}

std::vector<std::string> warnings_within(const MergedRuns& run, const Analysis& analysis,
                                         bool is_pooled) {
  return Judge(run, analysis).within_merge(is_pooled);
}

}  // namespace dqmc
