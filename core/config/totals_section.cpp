// The key measure.totals.
#include <fmt/ranges.h>

#include <algorithm>

#include "core/config/sections.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kMostTotals = 64;
constexpr std::size_t kMostAngles = 256;

std::vector<Value> one_or_several(const Value& value) {
  return value.is_list() ? value.items() : std::vector{value};
}

std::vector<int> cells_of_total(const Value& value, const Lattice& lattice) {
  std::set<int> cells;
  if (value.is_map()) {
    for (const int site : sites_in_box(value, lattice))
      cells.insert(site / cells_of(lattice).orbitals());
    return {cells.begin(), cells.end()};
  }
  for (const Value& item : value.items()) {
    if (!cells.insert(read_cell_number(item, lattice)).second) item.fail("a cell is given twice");
  }
  return {cells.begin(), cells.end()};
}

TotalOptions read_total(const Value& entry, OperatorBook& book, const Lattice& lattice) {
  constexpr double kLargestAngle = 1e6;
  entry.allow_keys({"operator", "wave", "cells", "angles", "distribution"});
  TotalOptions total{book.definition_of(entry.at("operator"))};
  if (total.op.with_bosons.empty()) {
    total.op = book.one_body_operator(entry.at("operator"));
  } else if (total.op.degree() > 0 || !is_hermitian(lattice, 1, total.op)) {
    entry.at("operator").fail("has bosons, so it must be real and hold no fermions");
  }
  if (const Value& named = entry.at("operator");
      !named.is_list() && !named.is_map() && book.find(named.text()) != nullptr)
    total.op.uses.insert(named.text());
  book.require_gauge_invariance(entry.at("operator"), total.op);
  std::vector<std::string> parts{"operator: " + total.op.text};
  if (const Value* wave = entry.find("wave")) total.wave = read_wave(*wave, lattice);
  if (total.wave != Vector{})
    parts.push_back("wave: " +
                    yaml_text::list(std::span(total.wave).first(cells_of(lattice).dimensions())));
  if (const Value* cells = entry.find("cells")) {
    total.cells = cells_of_total(*cells, lattice);
    parts.push_back("cells: " + yaml_text::cells(lattice, *total.cells));
  }
  if (const Value* angles = entry.find("angles")) {
    for (const Value& angle : one_or_several(*angles))
      total.angles.push_back(angle.number(-kLargestAngle, kLargestAngle));
    if (total.angles.size() > kMostAngles)
      angles->fail(fmt::format("there may be at most {}", kMostAngles));
    parts.push_back("angles: " + yaml_text::list(total.angles));
  }
  if (const Value* flag = entry.find("distribution")) total.distribution = flag->boolean();
  if (total.distribution) parts.emplace_back("distribution: true");
  total.text = fmt::format("{{{}}}", fmt::join(parts, ", "));
  return total;
}

}  // namespace

Vector read_wave(const Value& value, const Lattice& lattice) {
  constexpr double kMostTurns = 1000;
  if (!lattice.crystal) value.fail("a wave vector needs a generated lattice");
  const std::vector<Value> items = one_or_several(value);
  if (std::ssize(items) != lattice.crystal->dimensions())
    value.fail(fmt::format(
        "expected a number for each of the {} directions, in turns for each cell; 1/2 alternates",
        lattice.crystal->dimensions()));
  Vector wave{};
  std::ranges::transform(items, wave.begin(),
                         [](const Value& item) { return item.number(-kMostTurns, kMostTurns); });
  return wave;
}

void read_totals(const Value& section, OperatorBook& book, Config& config) {
  constexpr std::size_t kLongestName = 48;
  if (section.entries().size() > kMostTotals)
    section.fail(fmt::format("there may be at most {}", kMostTotals));
  for (const Value& entry : section.entries()) {
    if (!is_name(entry.name()) || entry.name().size() > kLongestName)
      entry.fail(
          "a total's name is a letter, and at most 47 further letters, digits and underscores");
    config.measure.totals[entry.name()] = read_total(entry, book, config.lattice);
  }
}

}  // namespace dqmc
