#include "core/results/grids.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/json_text.hpp"

namespace dqmc {
namespace {

// One number for each point.
using Coordinate = std::vector<double>;

// Of a step, since 1.57 may be typed for π/2.
constexpr double kSlack = 0.01;

std::string setting_at(const ScanPoint& point, const std::string& key) {
  const auto found = std::ranges::find(point.physics, key, &Settings::value_type::first);
  return found != point.physics.end() ? found->second : "";
}

// Appends the components of these values, one for each point. False unless all are numbers.
bool add_coordinates(const std::vector<std::string>& values, std::vector<Coordinate>& coordinates) {
  static const std::map<std::string, double> kTwists{
      {"open", 0}, {"periodic", 0}, {"antiperiodic", kPi}};
  const std::size_t first = coordinates.size();
  const std::size_t components = split(values.front(), "[], ").size();
  coordinates.resize(first + components);
  for (const std::string& value : values) {
    const std::vector<std::string> words = split(value, "[], ");
    if (words.size() != components) return false;
    for (std::size_t k = 0; k < components; ++k) {
      const auto number =
          kTwists.contains(words[k]) ? kTwists.at(words[k]) : parse_number(words[k]);
      if (!number) return false;
      coordinates[first + k].push_back(*number);
    }
  }
  return true;
}

// Each point's place among the coordinate's values, if those are evenly spaced. Any two values are,
// so they count only as twists.
std::optional<std::vector<Index>> places_on_axis(Coordinate coordinate, bool is_twist) {
  constexpr double kTurn = 2 * kPi;
  if (is_twist) {
    const double origin = coordinate.front() - 1e-9;
    for (double& angle : coordinate) angle -= kTurn * std::floor((angle - origin) / kTurn);
  }
  Coordinate ticks = coordinate;
  std::ranges::sort(ticks);
  const double same = 1e-9 * std::max(std::abs(ticks.front()), std::abs(ticks.back())) + 1e-12;
  ticks.erase(std::ranges::unique(ticks, [&](double a, double b) { return b - a <= same; }).begin(),
              ticks.end());
  if (ticks.size() == 1) return std::vector<Index>(coordinate.size());
  if (ticks.size() == 2 && !is_twist) return std::nullopt;
  const auto count = static_cast<double>(ticks.size());
  const double step = is_twist ? kTurn / count : (ticks.back() - ticks.front()) / (count - 1);
  std::vector<Index> places;
  for (const double value : coordinate) {
    const double place = (value - ticks.front()) / step;
    if (std::abs(place - std::round(place)) > kSlack) return std::nullopt;
    places.push_back(std::lround(place) % std::ssize(ticks));
  }
  return places;
}

// Coordinates that advance together are one axis, but a diagonal of twists is no grid.
bool fill_grid(const std::vector<Coordinate>& coordinates, bool are_twists, std::size_t points) {
  std::vector<std::vector<Index>> axes;
  double size = 1;
  for (const Coordinate& coordinate : coordinates) {
    auto places = places_on_axis(coordinate, are_twists);
    if (!places) return false;
    if (!are_twists && std::ranges::count(axes, *places) > 0) continue;
    size *= static_cast<double>(std::ranges::max(*places) + 1);
    axes.push_back(std::move(*places));
  }
  std::set<std::vector<Index>> nodes;
  for (std::size_t k = 0; k < points; ++k) {
    std::vector<Index> node(axes.size());
    std::ranges::transform(axes, node.begin(), [&](const auto& axis) { return axis[k]; });
    nodes.insert(std::move(node));
  }
  return nodes.size() == points && size == static_cast<double>(points);
}

}  // namespace

// A twist or a seed may be scanned through a parameter, so they are looked for in the physics.
bool is_full_grid(const std::vector<const ScanPoint*>& points,
                  const std::vector<std::string>& keys) {
  const auto of_each = [&](const auto& value_of) {
    std::vector<std::string> values(points.size());
    std::ranges::transform(points, values.begin(),
                           [&](const ScanPoint* point) { return value_of(*point); });
    return values;
  };
  std::map<std::string, std::vector<std::string>> varied;
  for (const auto& setting : points.front()->physics) {
    auto values = of_each([&](const ScanPoint& point) { return setting_at(point, setting.first); });
    if (std::ranges::count(values, values.front()) < std::ssize(values))
      varied[setting.first] = std::move(values);
  }
  const auto is_seed = [](const std::string& key) { return lower_case(key).ends_with("seed"); };
  if (varied.contains("model.disorder.seed") || std::ranges::any_of(keys, is_seed)) return false;

  std::vector<Coordinate> coordinates;
  if (const auto twists = varied.find("lattice.boundary");
      twists != varied.end() && varied.size() == 1)
    return add_coordinates(twists->second, coordinates) &&
           fill_grid(coordinates, true, points.size());
  for (const std::string& key : keys) {
    const auto scanned = [&](const ScanPoint& point) {
      return json_text(Json::parse(point.parameters).at(key));
    };
    if (!add_coordinates(varied.contains(key) ? varied.at(key) : of_each(scanned), coordinates))
      return false;
  }
  return fill_grid(coordinates, false, points.size());
}

}  // namespace dqmc
