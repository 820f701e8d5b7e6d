#include "core/results/scan_points.hpp"

#include <algorithm>
#include <filesystem>

#include "core/base/error.hpp"
#include "core/base/json_text.hpp"
#include "core/results/limits.hpp"

namespace dqmc {

ScanPoint point_of(RunRecord run, const std::string& name, Skip skip) {
  std::vector<RunRecord> runs;
  const Config& config = runs.emplace_back(std::move(run)).config;
  if (!config.scan_point.empty() && !Json::parse(config.scan_point, nullptr, false).is_object()) {
    throw DamagedFile(name + ": /scan_point: is damaged");
  }
  return {name,
          config.scan_point.empty()
              ? json_text({{"file", std::filesystem::path(name).filename().string()}})
              : config.scan_point,
          physics_of(config),
          config.limits.dtau ? 0 : config.time.dtau,
          config.limits.theta ? HUGE_VAL : config.time.theta(),
          config.run.seed,
          analyze({runs, {name}, skip})};
}

std::vector<ScanPoint> points_of_steps(RunRecord limit, const std::string& name, Skip skip) {
  std::vector<ScanPoint> points;
  for (RunRecord& step : limit.steps) {
    Json parameters = Json::object();
    if (limit.config.limits.theta) parameters["time.theta"] = step.config.time.theta();
    if (limit.config.limits.dtau) parameters["time.dtau"] = step.config.time.dtau;
    step.config.scan_point = json_text(parameters);
    const std::string label = label_of_step(limit.config.limits, step);
    ScanPoint& point = points.emplace_back(point_of(std::move(step), name, skip));
    // A step is there to be extrapolated, so its Trotter error is no fault.
    std::erase_if(point.analysis.warnings, [&](const std::string& text) {
      return limit.config.limits.dtau && text.starts_with("the Trotter error");
    });
    for (std::string& text : point.analysis.warnings) text += " (at " + label + ")";
  }
  return points;
}

Analysis pooled_outline(const std::vector<const ScanPoint*>& points,
                        const std::function<bool(const Observable&)>& wanted) {
  std::vector<Observable> list;
  for (Observable observable : points.front()->analysis.observables.list()) {
    const auto has_it = [&](const ScanPoint* point) {
      const Observable* own = point->analysis.observables.find(observable.name);
      return own != nullptr && own->definition == observable.definition &&
             own->shape() == observable.shape();
    };
    if (!wanted(observable) || !std::ranges::all_of(points, has_it)) continue;
    observable.derive = {};
    list.push_back(std::move(observable));
  }
  Analysis analysis{.observables = ObservableSet(std::move(list))};
  for (const ScanPoint* point : points) {
    analysis.walkers += point->analysis.walkers;
    analysis.is_constrained = analysis.is_constrained || point->analysis.is_constrained;
    analysis.has_populations = point->analysis.has_populations;
    analysis.estimates.samples += point->analysis.estimates.samples;
    analysis.largest_wrap_error =
        std::max(analysis.largest_wrap_error, point->analysis.largest_wrap_error);
  }
  return analysis;
}

void sort_points(std::vector<ScanPoint>& points) {
  const auto values_of = [](const ScanPoint& point) {
    std::vector<Json> values;
    for (const Json& value : Json::parse(point.parameters)) values.push_back(value);
    return values;
  };
  std::ranges::stable_sort(points, [&](const ScanPoint& a, const ScanPoint& b) {
    const auto first = values_of(a);
    const auto second = values_of(b);
    return std::lexicographical_compare(first.begin(), first.end(), second.begin(), second.end());
  });
}

}  // namespace dqmc
