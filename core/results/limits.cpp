#include "core/results/limits.hpp"

#include <fmt/ranges.h>

#include "core/measure/window_drift.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {
namespace {

// Through the steps from `first` on, where step k lies at x = 2^{−k p}.
std::vector<double> lagrange_weights(const Config& config, int first) {
  const int count = config.limits.main_steps();
  const auto x = [&](int k) { return std::ldexp(1.0, -k * config.model.power_of_dtau); };
  std::vector<double> weights(count);
  for (int k = first; k < count; ++k) {
    weights[k] = 1;
    for (int other = first; other < count; ++other)
      weights[k] *= other == k ? 1 : x(other) / (x(other) - x(k));
  }
  return weights;
}

// Leaving out the coarsest step gives the last term of the series that the steps show. Half of it
// stands for all further ones.
std::vector<double> weights_of_remainder(const Config& config) {
  if (!config.limits.dtau) return {0};
  std::vector<double> weights = lagrange_weights(config, 1);
  std::ranges::transform(weights_of_steps(config), weights, weights.begin(),
                         [](double all, double finer) { return (all - finer) / 2; });
  return weights;
}

// Where a step has each element of the coarsest one's observable; empty if it has none like it.
std::vector<Index> places_in(const ObservableSet& step, const Observable& coarse) {
  const Observable* own = step.find(coarse.name);
  if (own == nullptr || own->axes.size() != coarse.axes.size()) return {};
  std::vector<Index> places{0};
  for (std::size_t axis = 0; axis < coarse.axes.size(); ++axis) {
    const Index length = coarse.axes[axis].length;
    const Index own_length = own->axes[axis].length;
    if (own_length != length && coarse.axes[axis].name != "tau") return {};
    const Index stride = length > 1 ? (own_length - 1) / (length - 1) : 1;
    std::vector<Index> longer;
    for (const Index place : places) {
      for (Index k = 0; k < length; ++k) longer.push_back(place * own_length + k * stride);
    }
    places = std::move(longer);
  }
  for (Index& place : places) place += own->offset;
  return places;
}

// What belongs to one step's sampling stays there, but for the plain statistics.
std::vector<Observable> shared_by(std::span<const RunRecord> steps,
                                  ObservableSet RunRecord::* set) {
  std::vector<Observable> list;
  for (const Observable& own : (steps.front().*set).list()) {
    const auto has_it = [&](const RunRecord& step) { return !places_in(step.*set, own).empty(); };
    if (is_mean_weight(own.name) || own.name == kWindowDrift || own.name == kNetWindowDrift ||
        (!own.sign_weighted && !own.axes.empty()) || !std::ranges::all_of(steps, has_it))
      continue;
    list.push_back({.name = own.name,
                    .definition = own.definition,
                    .axes = own.axes,
                    .sign_weighted = own.sign_weighted});
  }
  return list;
}

// Laid out as the limit's observables.
struct Combination {
  std::vector<double> mean;
  std::vector<double> remainder;
  std::vector<double> deviations;  // [bins, length]
};

// The sampler's statistics, and the sign, are those of the finest step.
Combination combined(const RunRecord& limit) {
  const std::span<const RunRecord> steps = limit.main_steps();
  const std::vector<double> weights = weights_of_steps(limit.config);
  const std::vector<double> of_remainder = weights_of_remainder(limit.config);
  const Index length = limit.observables.length();
  const Index bins = steps.front().state.bins.count();
  Combination sum{std::vector<double>(length), std::vector<double>(length),
                  std::vector<double>(bins * length)};
  for (std::size_t k = 0; k < steps.size(); ++k) {
    const ObservableSet& observables = steps[k].observables;
    const Stretch all{steps[k].state.bins};
    const std::vector<double> mean = values_of(observables, {all});
    const std::vector<double> own_remainder = observables.remainders(mean);
    const std::vector<double> deviations =
        bins > 1 ? deviations_of_bins(observables, all) : std::vector<double>(mean.size());
    const bool is_finest = k + 1 == steps.size();
    for (const Observable& own : limit.observables.list()) {
      const bool has_limit = own.sign_weighted || own.name == "mu";
      if (!has_limit && !is_finest) continue;
      const double weight = has_limit ? weights[k] : 1;
      for (Index to = own.offset; const Index from : places_in(observables, own)) {
        sum.mean[to] += weight * mean[from];
        double& remainder = sum.remainder[to];
        if (has_limit) remainder += of_remainder[k] * mean[from];
        if (is_finest)
          remainder = std::copysign(std::hypot(remainder, own_remainder[from]), remainder);
        for (Index bin = 0; bin < bins; ++bin)
          sum.deviations[bin * length + to] += weight * deviations[bin * std::ssize(mean) + from];
        ++to;
      }
    }
  }
  return sum;
}

// A bin holds observable × sign.
std::vector<double> pseudo_values(const ObservableSet& observables, Combination sum) {
  const Index sign = observables.find("sign")->offset;
  for (Index first = 0; first < std::ssize(sum.deviations); first += observables.length()) {
    double* bin = &sum.deviations[first];
    const double sign_of_bin = sum.mean[sign] + bin[sign];
    for (const Observable& own : observables.list()) {
      for (Index k = own.offset; k < own.offset + own.size(); ++k) {
        bin[k] = own.sign_weighted ? sign_of_bin * sum.mean[k] + sum.mean[sign] * bin[k]
                                   : sum.mean[k] + bin[k];
      }
    }
  }
  return std::move(sum.deviations);
}

// Σ weight · step for each scalar, with its statistical error.
std::map<std::string, Estimate> sums_of_scalars(const RunRecord& limit,
                                                const std::vector<double>& weights) {
  std::map<std::string, Estimate> sums;
  for (std::size_t k = 0; k < weights.size(); ++k) {
    if (weights[k] == 0) continue;
    const RunRecord& step = limit.steps[k];
    const Estimates estimates = estimate(step.observables, {{step.state.bins}});
    for (const Observable& own : limit.observables.list()) {
      const Observable* in_step = step.observables.find(own.name);
      if (!own.sign_weighted || !own.axes.empty() || in_step == nullptr) continue;
      auto& [mean, error] = sums[own.name];
      mean += weights[k] * estimates.mean[in_step->offset];
      error = std::hypot(error, weights[k] * estimates.statistical_error(in_step->offset));
    }
  }
  return sums;
}

// What has no statistical error would otherwise be refined without end.
double negligible_beside(double value) { return 2e-5 * std::max(std::abs(value), 0.3); }

}  // namespace

std::vector<double> weights_of_steps(const Config& config) { return lagrange_weights(config, 0); }

void take_limit(RunRecord& record) {
  if (record.steps.empty()) return;
  const Limits limits = record.config.limits;
  const RunRecord& coarsest = record.steps.front();
  record.requested = coarsest.requested;
  record.config = coarsest.config;
  record.requested.limits = record.config.limits = limits;
  record.device = coarsest.device;
  record.seconds = 0;
  for (const RunRecord& step : record.steps) record.seconds += step.seconds;
  static_cast<ChainState&>(record.state) = record.main_steps().back().state;
  record.state.sweeps_done = coarsest.state.sweeps_done;
  record.catalogue = ObservableSet(shared_by(record.main_steps(), &RunRecord::catalogue));
  record.observables = ObservableSet(shared_by(record.main_steps(), &RunRecord::observables));
  const Bins& bins = coarsest.state.bins;
  const Index length = record.observables.length();
  record.state.bins = {record.walkers(), length, bins.most_rows()};
  if (bins.count() == 0) return;
  Combination sum = combined(record);
  std::vector<Observable> list = record.observables.list();
  for (Observable& own : list) {
    const auto first = sum.remainder.begin() + own.offset;
    own.remainder = [values =
                         std::make_shared<const std::vector<double>>(first, first + own.size())](
                        const Means& /*means*/, std::span<double> out) {
      std::ranges::copy(*values, out.begin());
    };
  }
  record.observables = ObservableSet(std::move(list));
  record.state.bins = {record.walkers(), length, bins.most_rows(), bins.measurements(),
                       pseudo_values(record.observables, std::move(sum))};
}

std::optional<std::string> scalar_with_coarse_steps(const RunRecord& limit) {
  constexpr double kBeyondDoubt = 4;
  if (!limit.config.limits.dtau) return std::nullopt;
  const auto values = sums_of_scalars(limit, weights_of_steps(limit.config));
  for (const auto& [name, remainder] : sums_of_scalars(limit, weights_of_remainder(limit.config))) {
    const auto [mean, error] = values.at(name);
    double allowed = std::max(error, negligible_beside(mean));
    const auto& targets = limit.config.run.target_error;
    if (const auto target = targets.find(name); target != targets.end())
      allowed = std::min(allowed, target->second.of(mean) / 2);
    if (std::abs(remainder.mean) > std::max(allowed, kBeyondDoubt * remainder.error)) return name;
  }
  return std::nullopt;
}

std::optional<std::string> scalar_with_short_theta(const RunRecord& limit, double errors) {
  if (!limit.config.limits.theta) return std::nullopt;
  std::vector<double> weights(limit.steps.size());
  weights.front() = 1;
  const auto values = sums_of_scalars(limit, weights);
  weights.back() = -1;
  std::pair<double, std::string> worst;
  for (const auto& [name, change] : sums_of_scalars(limit, weights)) {
    const double error = change.error + negligible_beside(values.at(name).mean);
    if (const double own = std::abs(change.mean) / error; own > worst.first) worst = {own, name};
  }
  return worst.first > errors ? std::optional(worst.second) : std::nullopt;
}

std::string label_of_step(Limits limits, const RunRecord& step) {
  std::vector<std::string> parts;
  if (limits.dtau) parts.push_back(fmt::format("dtau = {:.4g}", step.config.time.dtau));
  if (limits.theta) parts.push_back(fmt::format("theta = {:.4g}", step.config.time.theta()));
  return fmt::format("{}", fmt::join(parts, ", "));
}

}  // namespace dqmc
