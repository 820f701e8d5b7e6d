// The section `bosons`, and model.long_range.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {
namespace {

Boson read_boson(const Value& entry) {
  constexpr std::size_t kLongestName = 32;
  constexpr double kLightest = 1e-6;
  if (!is_name(entry.name()) || entry.name().size() > kLongestName)
    entry.fail(
        "a boson's name is a letter, and at most 31 further letters, digits and underscores");
  if (!entry.is_map())
    entry.fail("expected {type: ising, field: ...} or {type: scalar, mass: ...}");
  Boson boson{entry.name(), entry.at("type").choice({"ising", "scalar"}) == "ising"};
  entry.allow_keys({"type", boson.is_spin ? "field" : "mass"});
  if (boson.is_spin) boson.field = entry.at("field").number(-kLargestEnergy, kLargestEnergy);
  if (const Value* mass = entry.find("mass")) boson.mass = mass->number(kLightest, 1 / kLightest);
  return boson;
}

// To the nearest periodic image. On a long and skew lattice that can lie many images away.
double distance_between(const Crystal& crystal, Offset cells, int from, int to) {
  constexpr int kImages = 5;
  const Offset sides = crystal.grid.sides();
  double least = HUGE_VAL;
  for (bool has_moved = true; std::exchange(has_moved, false);) {
    const Offset start = cells;
    for (int image = 0; image < std::pow(kImages, crystal.dimensions()); ++image) {
      Offset moved = start;
      for (int axis = 0, rest = image; axis < crystal.dimensions(); ++axis, rest /= kImages)
        moved.at(axis) +=
            crystal.boundaries.at(axis).open ? 0 : (rest % kImages - 2) * sides.at(axis);
      Vector step = crystal.position(moved, to);
      std::ranges::transform(step, crystal.position({}, from), step.begin(), std::minus());
      if (dot(step, step) >= least) continue;
      least = dot(step, step);
      cells = moved;
      has_moved = true;
    }
  }
  return std::sqrt(least);
}

}  // namespace

void read_bosons(const Value& section, Config& config) {
  constexpr std::size_t kMostBosons = 32;
  if (section.entries().empty()) return;
  require_taken(section, "model.terms", config);
  if (section.entries().size() > kMostBosons)
    section.fail(fmt::format("there may be at most {}", kMostBosons));
  std::vector<Boson>& bosons = config.couplings.bosons;
  std::ranges::transform(section.entries(), std::back_inserter(bosons), read_boson);
  // So that their order in the config does not matter to a stored field.
  std::ranges::sort(bosons, {}, [](const Boson& own) { return std::pair(own.is_spin, own.name); });
}

void read_long_range(const Value& value, Config& config) {
  constexpr int kMostSites = 4096;
  if (value.is_empty()) return;
  const int sites = config.lattice.ndim;
  if (!config.lattice.crystal) value.fail("needs a generated lattice, whose sites have distances");
  if (sites > kMostSites)
    value.fail(fmt::format("the limit is {} sites, and the lattice has {}", kMostSites, sites));
  const Crystal& crystal = *config.lattice.crystal;
  const int orbitals = crystal.orbitals();
  std::map<std::tuple<Offset, int, int>, int> numbers;
  std::vector<Vector> distances;
  std::vector<int> number_of_pair;
  for (int i = 0; i < sites; ++i) {
    for (int j = 0; j < i; ++j) {
      Offset cells = crystal.grid.coordinates(i / orbitals);
      std::ranges::transform(cells, crystal.grid.coordinates(j / orbitals), cells.begin(),
                             std::minus());
      const auto [entry, is_new] =
          numbers.try_emplace({cells, j % orbitals, i % orbitals}, distances.size());
      if (is_new)
        distances.push_back({distance_between(crystal, cells, j % orbitals, i % orbitals)});
      number_of_pair.push_back(entry->second);
    }
  }
  const auto [values, formula] = value.sampled({"r"}, distances);
  for (std::size_t k = 0; k < values.size(); ++k) {
    if (!(std::abs(values[k]) <= kLargestEnergy))
      value.fail(fmt::format("is {:.6g} at r = {:.6g}, and must be finite and at most {} in size",
                             values[k], distances[k][0], kLargestEnergy));
  }
  std::vector<double> v(Index{sites} * sites);
  for (Index i = 0, pair = 0; i < sites; ++i) {
    for (Index j = 0; j < i; ++j)
      v[i * sites + j] = v[j * sites + i] = values[number_of_pair[pair++]];
  }
  config.couplings.long_range = {yaml_text::quoted(formula),
                                 std::make_shared<const std::vector<double>>(std::move(v))};
}

}  // namespace dqmc
