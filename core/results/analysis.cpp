#include "core/results/analysis.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/results/limits.hpp"
#include "core/results/warnings.hpp"

namespace dqmc {
namespace {

// A constraint's bias depends on the trial state and on the fields.
std::vector<std::string> differences_of_paths(const Config& a, const Config& b) {
  if (!a.sampler.has_populations() && !b.sampler.has_populations()) return {};
  if (a.sampler.type != b.sampler.type) return {"sampler.type"};
  if (a.sampler.release != b.sampler.release) return {"sampler.release"};
  if (a.sampler.decoupling != b.sampler.decoupling) return {"their decoupling"};
  const auto is_same = [](const Element& first, const Element& second) {
    constexpr double kRounding = 1e-6;
    return first.row == second.row && first.column == second.column &&
           magnitude(first.value - second.value) < kRounding;
  };
  const auto op_of = [](const Config& config) {
    return config.chosen_trial() != nullptr ? config.chosen_trial()->op : OneBody();
  };
  if (std::ranges::equal(op_of(a), op_of(b), is_same)) return {};
  return {"the trial states that they have found"};
}

void check_mergeable(std::span<const RunRecord> runs, const std::vector<std::string>& names) {
  for (std::size_t k = 1; k < runs.size(); ++k) {
    auto changed = differences(physics_of(runs[k].config), {physics_of(runs[0].config)});
    if (changed.empty()) changed = differences_of_paths(runs[k].config, runs[0].config);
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

// A formula needs every run's values in the same form, so those must agree too. The definition
// tells apart two operators of one name.
ObservableSet shared_among(std::span<const RunRecord> runs, ObservableSet RunRecord::* set) {
  std::vector<Observable> list = (runs.front().*set).list();
  for (const RunRecord& run : runs) {
    std::erase_if(list, [&](const Observable& observable) {
      const Observable* own = (run.*set).find(observable.name);
      return own == nullptr || own->shape() != observable.shape() ||
             own->definition != observable.definition || !own->derive != !observable.derive;
    });
  }
  const ObservableSet& first = runs.front().*set;
  Names lost;
  for (const Observable& own : first.list()) {
    if (std::ranges::count(list, own.name, &Observable::name) == 0) lost.insert(own.name);
  }
  if (!lost.empty()) lost = first.with_dependents(std::move(lost));
  std::erase_if(list, [&](const Observable& own) { return lost.contains(own.name); });
  return ObservableSet(std::move(list));
}

// Of each scalar with respect to the measured ones' means, as [scalars, measured].
std::vector<std::vector<double>> gradients(const ObservableSet& scalars,
                                           const std::vector<double>& means) {
  std::vector<std::vector<double>> result(scalars.length());
  for (std::size_t k = 0; k < means.size(); ++k) {
    const double step = 1e-5 * std::max(std::abs(means[k]), 1e-3);
    const auto shifted = [&](double by) {
      std::vector<double> own = means;
      own[k] += by;
      return evaluate(scalars, std::move(own));
    };
    const std::vector<double> above = shifted(step);
    const std::vector<double> below = shifted(-step);
    for (Index i = 0; i < scalars.length(); ++i)
      result[i].push_back((above[i] - below[i]) / (2 * step));
  }
  return result;
}

// error² = 2 τ variance / samples, with the variance of one sample.
void add_autocorrelation_times(std::span<const RunRecord> runs, Analysis& analysis) {
  std::map<std::string, double> variances;
  double count = 0;
  for (const RunRecord& run : runs) {
    const SampleMoments& moments = run.state.moments;
    if (moments.count < 2) continue;
    const ObservableSet scalars = run.observables.scalars();
    const auto gradient = gradients(scalars, moments.mean);
    count += static_cast<double>(moments.count);
    for (const Observable& scalar : scalars.list()) {
      variances[scalar.name] +=
          static_cast<double>(moments.count) * moments.variance(gradient[scalar.offset]);
    }
  }
  const Estimates& estimates = analysis.estimates;
  for (const auto& [name, sum] : variances) {
    const Observable* observable = analysis.observables.find(name);
    if (observable == nullptr || !estimates.scatters(observable->offset) || !(sum > 0)) continue;
    analysis.autocorrelation_times[name] = abs2(estimates.error[observable->offset]) *
                                           static_cast<double>(estimates.samples) * count /
                                           (2 * sum);
  }
}

// A pool with plain runs lacks the weight that divides a reweighted run's sign.
void estimate_sign_run_by_run(const MergedRuns& merged, Analysis& analysis) {
  std::vector<Estimates> signs;
  for (std::size_t k = 0; k < merged.runs().size(); ++k) {
    const RunRecord& run = merged.runs()[k];
    if (run.measurements() == 0) continue;
    const ObservableSet weights =
        run.observables.needed_for([](const Observable&) { return false; });
    const MergedRuns one = merged.only(k);
    const BinsOfRuns bins = one.bins(weights);
    Estimates& own = signs.emplace_back(estimate(weights, one.kept(bins)));
    const Index place = weights.find("sign")->offset;
    own.mean = {own.mean[place]};
    own.error = {own.error[place]};
  }
  const Estimates sign = run_by_run(signs);
  const Index place = analysis.observables.find("sign")->offset;
  analysis.estimates.mean[place] = sign.mean.front();
  analysis.estimates.error[place] = sign.error.front();
}

// From the pooled bins, unless the runs' separate estimates are given.
void add_estimates(const MergedRuns& merged, const std::vector<Estimates>& separate,
                   Analysis& analysis) {
  if (separate.empty()) {
    const BinsOfRuns bins = merged.bins(analysis.observables);
    analysis.estimates = estimate(analysis.observables, merged.kept(bins));
  } else {
    analysis.estimates = run_by_run(separate);
  }
  const auto reweights = [](const RunRecord& run) { return run.config.measure.reweights; };
  if (analysis.observables.mean_weight() == nullptr && merged.runs().front().steps.empty() &&
      std::ranges::any_of(merged.runs(), reweights))
    estimate_sign_run_by_run(merged, analysis);
  add_autocorrelation_times(merged.runs(), analysis);
}

void add_diagnostics(const RunRecord& run, Analysis& analysis) {
  const Diagnostics& diagnostics = run.state.diagnostics;
  analysis.is_constrained = run.config.model.sampler->is_constrained();
  analysis.has_populations = run.config.sampler.has_populations();
  analysis.largest_wrap_error =
      std::max(analysis.largest_wrap_error, diagnostics.largest_wrap_error);
  const std::vector<std::string> names = run.config.model.sampler->move_names();
  for (std::size_t kind = 0; kind < names.size(); ++kind) {
    auto move = std::ranges::find(analysis.moves, names[kind], &MoveRate::name);
    if (move == analysis.moves.end()) move = analysis.moves.insert(move, {names[kind], 0, 0});
    move->proposed += diagnostics.moves.proposed[kind];
    move->accepted += diagnostics.moves.accepted[kind];
  }
}

// Of the steps' warnings that differ only in their numbers, the finest step's stands for all.
void add_steps(const MergedRuns& merged, std::size_t number, Analysis& analysis,
               std::vector<std::string>& warnings) {
  const RunRecord& limit = merged.runs()[number];
  std::set<std::string> kinds;
  for (std::size_t k = limit.steps.empty() ? 0 : limit.main_steps().size(); k-- > 0;) {
    const RunRecord step = scalars_of(limit.steps[k]);
    const MergedRuns one({&step, 1}, {merged.names()[number]}, merged.skip());
    Analysis own{.observables = step.observables, .catalogue = step.catalogue};
    add_diagnostics(step, own);
    if (step.measurements() > 0) add_estimates(one, {}, own);
    for (const auto& [name, time] : own.autocorrelation_times) {
      if (analysis.observables.find(name) != nullptr)
        analysis.autocorrelation_times[name] = std::max(analysis.autocorrelation_times[name], time);
    }
    for (const std::string& text : warnings_of_step(one, own)) {
      std::string kind = text;
      std::erase_if(kind, [](unsigned char letter) { return std::isalpha(letter) == 0; });
      if (kinds.insert(kind).second)
        warnings.push_back(
            fmt::format("{} (at {})", text, label_of_step(limit.config.limits, step)));
    }
  }
}

}  // namespace

MergedRuns::MergedRuns(std::span<const RunRecord> runs, std::vector<std::string> names, Skip skip)
    : runs_(runs),
      names_(std::move(names)),
      skip_(skip),
      observables_(shared_among(runs, &RunRecord::observables)) {
  check_mergeable(runs_, names_);
}

bool MergedRuns::share_mu() const {
  std::set<std::optional<double>> values;
  for (const RunRecord& run : runs_) {
    if (run.measurements() > 0)
      values.insert(run.is_at_density() ? std::nullopt : std::optional(run.mu()));
  }
  return values.size() <= 1;
}

MergedRuns MergedRuns::only(std::size_t run) const {
  MergedRuns one = *this;
  one.runs_ = runs_.subspan(run, 1);
  one.names_ = {names_[run]};
  return one;
}

BinsOfRuns MergedRuns::bins(const ObservableSet& wanted) const {
  BinsOfRuns result;
  result.reserve(runs_.size());
  for (const RunRecord& run : runs_) {
    const Bins& own = run.state.bins;
    const std::vector<Index> columns = run.observables.offsets_of(wanted);
    if (picks_all(own.length(), columns)) {
      result.emplace_back(&own, [](const Bins*) {});
    } else {
      result.push_back(std::make_shared<Bins>(own.part(columns)));
    }
  }
  return result;
}

std::vector<Stretch> MergedRuns::kept(const BinsOfRuns& bins) const {
  std::vector<Stretch> result;
  for (std::size_t k = 0; k < bins.size(); ++k) {
    const double measurements =
        skip_.in_percent ? skip_.size * static_cast<double>(bins[k]->measurements()) / 100
                         : skip_.size / runs_[k].config.measure.every;
    const double rows = std::ceil(measurements / static_cast<double>(bins[k]->width()));
    if (rows > 0 && rows >= static_cast<double>(bins[k]->rows())) {
      throw InputError(fmt::format(
          "{}: --skip leaves nothing of its {} sweeps, which are in bins of {}", names_[k],
          runs_[k].sweeps_after_warmup(), bins[k]->width() * runs_[k].config.measure.every));
    }
    result.push_back({*bins[k], static_cast<Index>(rows)});
  }
  return result;
}

Analysis analyze(const MergedRuns& merged) {
  Analysis analysis{.observables = merged.observables(),
                    .catalogue = shared_among(merged.runs(), &RunRecord::catalogue)};
  std::vector<Estimates> separate;
  std::vector<std::string> carried;
  for (std::size_t k = 0; k < merged.runs().size(); ++k) {
    analysis.walkers += merged.runs()[k].walkers();
    for (const RunRecord& step : merged.runs()[k].sampled()) add_diagnostics(step, analysis);
    add_steps(merged, k, analysis, carried);
    if (merged.runs().size() == 1 || merged.runs()[k].measurements() == 0) continue;
    const MergedRuns one = merged.only(k);
    Analysis own{.observables = one.observables()};
    add_estimates(one, {}, own);
    std::ranges::move(warnings_within(one, own, merged.share_mu()), std::back_inserter(carried));
    if (!merged.share_mu()) separate.push_back(std::move(own.estimates));
  }
  if (std::ranges::any_of(merged.runs(), &RunRecord::measurements))
    add_estimates(merged, separate, analysis);
  analysis.warnings = warnings_of(merged, analysis);
  std::ranges::move(carried, std::back_inserter(analysis.warnings));
  return analysis;
}

Analysis analyze(const RunRecord& run) {
  return analyze({{&run, 1}, {run.config.output.filename()}});
}

}  // namespace dqmc
