#include "core/results/extrapolation.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/base/json_text.hpp"
#include "core/measure/window_drift.hpp"
#include "core/results/fits.hpp"

namespace dqmc {
namespace {

using Series = std::vector<const ScanPoint*>;

// The setting that a fit removes.
struct Variable {
  std::string name;
  double ScanPoint::* member;
  Json limit;
  Fit (*fit)(const std::vector<Datum>&);
  std::size_t parameters;
  bool keeps_tau;
  const char* lack;     // of values
  const char* no_test;  // with as many values as parameters
  const char* misfit;
};

Settings without(Settings physics, const std::string& name) {
  std::erase_if(physics, [&](const auto& own) {
    return own.first == "time." + name || own.first == "time.ltrot";
  });
  return physics;
}

std::map<Settings, Series> series_in(const std::vector<ScanPoint>& points,
                                     const std::string& name) {
  std::map<Settings, Series> by_physics;
  for (const ScanPoint& point : points) by_physics[without(point.physics, name)].push_back(&point);
  return by_physics;
}

Datum datum_of(const ScanPoint& point, double x, const std::string& name, Index element) {
  const Index k = point.analysis.observables.find(name)->offset + element;
  return {x, point.analysis.estimates.mean[k], point.analysis.estimates.error[k]};
}

// Those that all the points share.
std::string limit_parameters(const Series& series, const Variable& variable) {
  Json shared = Json::object();
  const Json first = Json::parse(series.front()->parameters);
  for (const auto& entry : first.items()) {
    const auto agrees = [&](const ScanPoint* point) {
      return Json::parse(point->parameters).value(entry.key(), Json()) == entry.value();
    };
    if (std::ranges::all_of(series, agrees)) shared[entry.key()] = entry.value();
  }
  shared["time." + variable.name] = variable.limit;
  return json_text(shared);
}

ScanPoint limit_of(const Series& series, const Variable& variable) {
  Analysis analysis = pooled_outline(series, [&](const Observable& own) {
    return own.sign_weighted && own.name != kWindowDrift && own.name != kNetWindowDrift &&
           (variable.keeps_tau || std::ranges::count(own.axes, "tau", &Axis::name) == 0);
  });
  for (const ScanPoint* point : series) {
    for (const std::string& warning : point->analysis.warnings)
      analysis.warnings.push_back(
          fmt::format("at {} = {:.12g}: {}", variable.name, point->*variable.member, warning));
  }
  const auto freedom = static_cast<double>(series.size() - variable.parameters);
  std::vector<std::string> bent;
  for (const Observable& observable : analysis.observables.list()) {
    for (Index k = 0; k < observable.size(); ++k) {
      std::vector<Datum> data;
      for (const ScanPoint* point : series)
        data.push_back(datum_of(*point, point->*variable.member, observable.name, k));
      const Fit fit = variable.fit(data);
      analysis.estimates.mean.push_back(fit.value);
      analysis.estimates.error.push_back(fit.error);
      const bool is_poor = fit.chi_squared > freedom + 4 * std::sqrt(2 * freedom) + 6;
      if (observable.axes.empty() && is_poor && analysis.estimates.scatters(observable.offset))
        bent.push_back(observable.name);
    }
  }
  if (freedom == 0) analysis.warnings.emplace_back(variable.no_test);
  if (!bent.empty())
    analysis.warnings.push_back(fmt::format(fmt::runtime(variable.misfit), fmt::join(bent, ", ")));
  const std::string parameters = limit_parameters(series, variable);
  const ScanPoint& first = *series.front();
  return {parameters,         parameters,  without(first.physics, variable.name),
          first.dtau,         first.theta, 0,
          std::move(analysis)};
}

std::vector<ScanPoint> extrapolate(const std::vector<ScanPoint>& points, const Variable& variable) {
  std::vector<ScanPoint> limits;
  for (const auto& [physics, series] : series_in(points, variable.name)) {
    std::map<double, std::map<std::int64_t, const ScanPoint*>> by_value;
    for (const ScanPoint* point : series) {
      if (!point->is_limit && point->analysis.estimates.blocks < 2)
        throw InputError(point->name + ": has no error bars yet, so it cannot be extrapolated");
      const auto [other, is_new] = by_value[point->*variable.member].emplace(point->seed, point);
      if (is_new) continue;
      throw InputError(fmt::format("{} and {} cannot be fitted together: both have run.seed {}",
                                   other->second->name, point->name, point->seed));
    }
    if (by_value.size() < variable.parameters)
      throw InputError(series.front()->name + ": " + variable.lack);
    limits.push_back(limit_of(series, variable));
    limits.back().is_limit = true;
  }
  sort_points(limits);
  return limits;
}

// The scalar that differs most, and by how many errors.
std::pair<double, std::string> largest_change(const ScanPoint& a, const ScanPoint& b) {
  constexpr double kRounding = 1e-6;
  std::pair<double, std::string> worst;
  const Analysis shared = pooled_outline(
      {&a, &b}, [](const Observable& own) { return own.sign_weighted && own.axes.empty(); });
  for (const Observable& scalar : shared.observables.list()) {
    const Datum first = datum_of(a, 0, scalar.name, 0);
    const Datum second = datum_of(b, 0, scalar.name, 0);
    worst = std::max(
        worst, {std::abs(first.y - second.y) / (std::hypot(first.error, second.error) + kRounding),
                scalar.name});
  }
  return worst;
}

}  // namespace

std::vector<ScanPoint> extrapolate_dtau(const std::vector<ScanPoint>& points) {
  return extrapolate(points,
                     {.name = "dtau",
                      .member = &ScanPoint::dtau,
                      .limit = 0,
                      .fit = fit_square,
                      .parameters = 2,
                      .keeps_tau = false,
                      .lack = "--extrapolate needs another run of this lattice, model and beta or "
                              "theta, with another time.dtau",
                      .no_test = "two values of dtau cannot show that the fit holds; add a third",
                      .misfit = "not linear in dtau^2: {}; leave out the largest dtau"});
}

std::vector<ScanPoint> extrapolate_theta(const std::vector<ScanPoint>& points) {
  return extrapolate(
      points,
      {.name = "theta",
       .member = &ScanPoint::theta,
       .limit = "inf",
       .fit = fit_decay,
       .parameters = 3,
       .keeps_tau = true,
       .lack = "--extrapolate-theta needs ground states of this lattice, model, window and dtau, "
               "with three values of time.theta",
       .no_test = "three values of theta cannot show that the fit holds; add a fourth",
       .misfit =
           "not one exponential in theta: {}; leave out the shortest theta, or add a longer one"});
}

void warn_of_short_theta(std::vector<ScanPoint>& points) {
  constexpr double kSignificant = 4.5;
  for (auto& [physics, series] : series_in(points, "theta")) {
    std::erase_if(
        series, [](const ScanPoint* own) { return !own->analysis.estimates.has_enough_samples(); });
    std::ranges::stable_sort(series, std::greater(), &ScanPoint::theta);
    const auto next = std::ranges::find_if(
        series, [&](const ScanPoint* own) { return own->theta < series.front()->theta; });
    if (next == series.end()) continue;
    const auto [errors, name] = largest_change(*series.front(), **next);
    if (errors <= kSignificant) continue;
    points[series.front() - points.data()].analysis.warnings.push_back(
        fmt::format("time.theta may be too short: {} still changes by {:.0f} errors from theta = "
                    "{:.12g} to {:.12g}; add a longer one, or use --extrapolate-theta",
                    name, errors, (*next)->theta, series.front()->theta));
  }
}

}  // namespace dqmc
