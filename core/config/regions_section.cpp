// The keys of `measure` that ask for entropies.
#include <fmt/ranges.h>

#include <algorithm>
#include <regex>

#include "core/config/sections.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kMostRegions = 256;

std::vector<int> listed_sites(const Value& value, int count) {
  std::set<int> sites;
  for (const Value& item : value.is_list() ? value.items() : std::vector{value}) {
    const int site = item.integer(1, count);
    if (!sites.insert(site - 1).second) item.fail(fmt::format("site {} is named twice", site));
  }
  return {sites.begin(), sites.end()};
}

Offset corner_of_box(const Value& value, const Crystal& crystal) {
  const std::vector<Value> items = value.is_list() ? value.items() : std::vector{value};
  if (std::ssize(items) != crystal.dimensions())
    value.fail(fmt::format("expected the {} coordinates of a cell, from 0", crystal.dimensions()));
  Offset corner{};
  for (std::size_t axis = 0; axis < items.size(); ++axis)
    corner.at(axis) = items[axis].integer(0, crystal.grid.sides().at(axis) - 1);
  return corner;
}

void read_regions(const Value& regions, Config& config) {
  static const std::regex kName("[A-Za-z0-9_]{1,48}");
  if (regions.entries().size() > kMostRegions)
    regions.fail(fmt::format("there may be at most {}", kMostRegions));
  for (const Value& region : regions.entries()) {
    if (!std::regex_match(region.name(), kName))
      region.fail("a region's name is at most 48 letters, digits and underscores");
    if (region.is_empty() || (region.is_list() && region.items().empty()))
      region.fail(
          "the region is empty; list its sites from 1, or give a box of cells by `from` and `to`");
    config.measure.regions[region.name()] = region.is_map()
                                                ? sites_in_box(region, config.lattice)
                                                : listed_sites(region, config.lattice.ndim);
  }
}

void read_region_pairs(const Value& value, MeasureOptions& measure) {
  if (value.is_empty() || value.items().empty()) return;
  const std::vector<Value> pairs =
      value.items().front().is_list() ? value.items() : std::vector{value};
  if (pairs.size() > kMostRegions) value.fail(fmt::format("there may be at most {}", kMostRegions));
  for (const Value& pair : pairs) {
    if (!pair.is_list() || pair.items().size() != 2)
      pair.fail("expected two regions, as in [[a, b]]");
    const auto sites_of = [&](const Value& name) {
      const auto found = measure.regions.find(name.text());
      if (found == measure.regions.end())
        name.fail(fmt::format("measure.regions has no region '{:.60}'", name.text()));
      return found->second;
    };
    std::vector<int> shared;
    std::ranges::set_intersection(sites_of(pair.items()[0]), sites_of(pair.items()[1]),
                                  std::back_inserter(shared));
    if (!shared.empty())
      pair.fail(fmt::format("the two regions share site {}", shared.front() + 1));
    measure.mutual_information.emplace(pair.items()[0].text(), pair.items()[1].text());
  }
}

}  // namespace

std::vector<int> sites_in_box(const Value& box, const Lattice& lattice) {
  box.allow_keys({"from", "to"});
  if (!lattice.crystal) box.fail("a box of cells needs a generated lattice; list the sites");
  const Crystal& crystal = *lattice.crystal;
  const Offset first = corner_of_box(box.at("from"), crystal);
  const Offset last = corner_of_box(box.at("to"), crystal);
  std::vector<int> sites;
  for (int site = 0; site < lattice.ndim; ++site) {
    const Offset cell = crystal.grid.coordinates(site / crystal.orbitals());
    if (std::ranges::equal(first, cell, std::less_equal()) &&
        std::ranges::equal(cell, last, std::less_equal()))
      sites.push_back(site);
  }
  if (sites.empty()) box.fail("the box is empty, because `to` lies before `from`");
  return sites;
}

void read_entropies(const Value& section, Config& config) {
  read_regions(section.or_empty("regions"), config);
  read_region_pairs(section.or_empty("mutual_information"), config.measure);
}

}  // namespace dqmc
