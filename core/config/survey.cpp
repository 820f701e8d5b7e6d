#include "core/config/survey.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/config/tempering.hpp"

namespace dqmc {
namespace {

class Agreement {
 public:
  // Values usually rise, so a point past a limit is found before the large ones are built.
  explicit Agreement(const Study& study) : study_(study) {
    if (study.is_whole() && study.points() > 1) std::ignore = study.point(study.points() - 1);
  }

  void require(Index number, const Config& config, bool is_built) {
    if (number % study_.replicas() == 0) first_replica_.reset();
    if (is_built && first_replica_)
      require_swappable(study_.groups().back().front(), *first_replica_, config);
    if (is_built && !first_replica_ && study_.replicas() > 1) first_replica_ = config;
    if (const auto [earlier, is_new] = numbers_.emplace(config.output, number); !is_new)
      study_.fail(fmt::format("points {} and {} are the same run", earlier->second, number));
  }

 private:
  const Study& study_;
  std::optional<Config> first_replica_;
  std::map<std::filesystem::path, Index> numbers_;
};

// The places of a group's first, last, smallest and largest values.
std::set<Index> extremes_of(const Study::Group& group) {
  std::set<Index> places{0, std::ssize(group.front().items()) - 1};
  for (const Value& list : group) {
    const auto [smallest, largest] = std::ranges::minmax_element(
        list.items(), {}, [](const Value& item) { return parse_number(item.json()).value_or(0); });
    places.insert({smallest - list.items().begin(), largest - list.items().begin()});
  }
  return places;
}

// Whether it is a corner of the scan, or one of a few along an edge from its first point.
bool is_landmark(const Study& study, const std::vector<std::set<Index>>& extremes,
                 const std::vector<Index>& places) {
  constexpr Index kAlongEdge = 64;
  constexpr std::size_t kMostGroupsWithCorners = 6;
  const bool is_on_edge = std::ranges::count(places, 0) + 1 >= std::ssize(places);
  bool is_corner = is_on_edge || places.size() <= kMostGroupsWithCorners;
  bool is_on_step = is_on_edge;
  for (std::size_t k = 0; k < places.size(); ++k) {
    is_corner = is_corner && extremes[k].contains(places[k]);
    const Index step = ceil_div(std::ssize(study.groups()[k].front().items()), kAlongEdge);
    is_on_step = is_on_step && places[k] % step == 0;
  }
  return is_corner || is_on_step;
}

// The scanned values that an outline does not read, or that change the kind of model.
std::string algorithm_at(const Study& study, const std::vector<Index>& places) {
  static const std::set<std::string> kOutlined{"parameters", "lattice", "model", "time"};
  std::string values;
  for (std::size_t k = 0; k < places.size(); ++k) {
    for (const Value& list : study.groups()[k]) {
      const std::string& key = list.name();
      if (key.ends_with(".type") ||
          !(key == "run.seed" || kOutlined.contains(key.substr(0, key.find('.')))))
        values += list.items()[places[k]].json() + " ";
    }
  }
  return values;
}

// Numbers of slices within 5% count as one.
std::string size_of(const Config& config) {
  return fmt::format("{} {} {}", config.lattice.ndim, config.couplings.flavors,
                     std::lround(20 * std::log(config.time.ltrot)));
}

}  // namespace

void for_each_point(const Study& study, const std::function<void(Index, const Config&)>& visit) {
  Agreement agreement(study);
  for (const Index number : study.chosen()) {
    const Config config = study.point(number);
    agreement.require(number, config, true);
    visit(number, config);
  }
}

void survey_points(const Study& study,
                   const std::function<void(Index, const Config&, Index)>& visit) {
  constexpr std::size_t kMostBuiltWhole = 128;
  if (study.chosen().size() <= kMostBuiltWhole) {
    return for_each_point(
        study, [&](Index number, const Config& config) { visit(number, config, number); });
  }
  Agreement agreement(study);
  std::vector<std::set<Index>> extremes;
  std::ranges::transform(study.groups(), std::back_inserter(extremes), extremes_of);
  std::map<std::string, Config> last_built;
  std::map<std::string, Index> stand_ins;
  for (const Index number : study.chosen()) {
    const std::vector<Index> places = study.places(number);
    const std::string algorithm = algorithm_at(study, places);
    if (last_built.contains(algorithm) && !is_landmark(study, extremes, places)) {
      const Config outline = study.point(number, &last_built.at(algorithm));
      // Stored runs and their fields are compared with the model.
      if (const auto stand_in = stand_ins.find(algorithm + size_of(outline));
          stand_in != stand_ins.end() && outline.run.start_from.empty() &&
          !std::filesystem::exists(outline.output)) {
        agreement.require(number, outline, false);
        visit(number, outline, stand_in->second);
        continue;
      }
    }
    const Config& config = last_built[algorithm] = study.point(number);
    stand_ins[algorithm + size_of(config)] = number;
    agreement.require(number, config, true);
    visit(number, config, number);
  }
}

}  // namespace dqmc
