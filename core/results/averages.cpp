#include "core/results/averages.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/json_text.hpp"
#include "core/results/grids.hpp"

namespace dqmc {
namespace {

using Sample = std::vector<const ScanPoint*>;

std::string other_parameters(const ScanPoint& point, const std::vector<std::string>& keys) {
  Json parameters = Json::parse(point.parameters);
  for (const std::string& key : keys) {
    if (parameters.erase(key) > 0) continue;
    const Json scanned = Json::parse(point.parameters);
    std::vector<std::string> names;
    for (const auto& entry : scanned.items()) names.push_back(entry.key());
    throw InputError(fmt::format("--average: {} does not scan '{:.60}'; it has {}", point.name, key,
                                 fmt::join(names, ", ")));
  }
  return json_text(parameters);
}

Estimate mean_over(const Sample& sample, const std::string& name, Index element, bool is_random) {
  const auto count = static_cast<double>(sample.size());
  std::vector<double> values;
  Estimate total{};
  for (const ScanPoint* point : sample) {
    const Index k = point->analysis.observables.find(name)->offset + element;
    total.mean += values.emplace_back(point->analysis.estimates.mean[k]) / count;
    total.error += abs2(point->analysis.estimates.error[k] / count);
  }
  // The scatter holds the points' own errors too, but may fall short of them by chance.
  double scatter = 0;
  for (const double value : values) scatter += abs2(value - total.mean) / (count * (count - 1));
  return {total.mean, std::sqrt(is_random && scatter > total.error ? scatter : total.error)};
}

ScanPoint mean_of(const Sample& sample, const std::string& parameters, bool is_random) {
  constexpr std::size_t kFewestRandom = 8;
  Analysis analysis = pooled_outline(sample, [](const Observable&) { return true; });
  for (const ScanPoint* point : sample) {
    for (const std::string& warning : point->analysis.warnings)
      analysis.warnings.push_back(warning.starts_with(point->name) ? warning
                                                                   : point->name + ": " + warning);
  }
  for (const Observable& observable : analysis.observables.list()) {
    for (Index k = 0; k < observable.size(); ++k) {
      const auto [mean, error] = mean_over(sample, observable.name, k, is_random);
      analysis.estimates.mean.push_back(mean);
      analysis.estimates.error.push_back(error);
    }
  }
  if (is_random && sample.size() < kFewestRandom)
    analysis.warnings.push_back(fmt::format(
        "the scatter of only {} points gives uncertain errors; scan at least {}, or a full grid",
        sample.size(), kFewestRandom));
  const ScanPoint& first = *sample.front();
  return {parameters == "{}" ? "" : parameters,
          parameters,
          first.physics,
          first.dtau,
          first.theta,
          first.seed,
          std::move(analysis)};
}

}  // namespace

std::vector<ScanPoint> average(const std::vector<ScanPoint>& points,
                               const std::vector<std::string>& keys) {
  std::map<std::string, Sample> samples;
  for (const ScanPoint& point : points) {
    if (point.analysis.estimates.samples == 0)
      throw InputError(point.name + ": has measured nothing yet, so it cannot be averaged");
    Sample& sample = samples[other_parameters(point, keys)];
    for (const ScanPoint* other : sample) {
      if (other->parameters == point.parameters)
        throw InputError(fmt::format("--average: {} and {} are the same point of a scan",
                                     other->name, point.name));
    }
    sample.push_back(&point);
  }
  std::vector<ScanPoint> means;
  for (const auto& [parameters, sample] : samples) {
    if (sample.size() == 1)
      throw InputError(
          fmt::format("--average: no other point differs from {} in {} alone; name all keys that "
                      "advance together, apart by commas",
                      sample.front()->name, fmt::join(keys, ", ")));
    means.push_back(mean_of(sample, parameters, !is_full_grid(sample, keys)));
  }
  sort_points(means);
  return means;
}

}  // namespace dqmc
