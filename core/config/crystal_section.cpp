// A built-in lattice, or a user's unit cell.
#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/config/lattice_section.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"
#include "core/lattice/neighbours.hpp"

namespace dqmc {
namespace {

constexpr int kMostOrbitals = 256;

const std::vector<Value>& items_for_directions(const Value& value, int dimensions) {
  if (std::ssize(value.items()) != dimensions) {
    value.fail(fmt::format("the lattice has {} direction{}, not {}", dimensions,
                           dimensions == 1 ? "" : "s", value.items().size()));
  }
  return value.items();
}

// One value for all directions, or one for each.
std::vector<Value> for_each_direction(const Value& value, int dimensions) {
  return value.is_list() ? items_for_directions(value, dimensions) : std::vector(dimensions, value);
}

Vector read_vector(const Value& value, int dimensions) {
  Vector vector{};
  std::ranges::transform(items_for_directions(value, dimensions), vector.begin(),
                         [](const Value& item) { return item.number(-1e6, 1e6); });
  return vector;
}

Boundary read_boundary(const Value& value) {
  if (value.is("antiperiodic")) return {.twist = kPi};
  if (value.is_numeric()) return {.twist = value.number(-1e3, 1e3)};
  return {.open = value.choice({"periodic", "antiperiodic", "open"}) == "open"};
}

int read_sublattice(const Value& value) {
  if (const auto number = parse_number(value.text()); number && std::abs(*number) == 1)
    return static_cast<int>(*number);
  if (!value.is("a") && !value.is("b"))
    value.fail(fmt::format("expected A or B, or 1 or -1, found '{:.60}'", value.text()));
  return value.is("a") ? 1 : -1;
}

Vector read_splitting(const Value& value, const Config& config) {
  require_two_flavors(value, config);
  if (!value.is_list() || value.items().size() != 3)
    value.fail("expected three numbers, which multiply the Pauli matrices x, y and z");
  Vector splitting{};
  std::ranges::transform(value.items(), splitting.begin(), [](const Value& item) {
    return item.number(-kLargestEnergy, kLargestEnergy);
  });
  return splitting;
}

void read_orbitals(const Value& list, int dimensions, const Config& config, UnitCell& cell) {
  if (list.items().empty() || std::ssize(list.items()) > kMostOrbitals) {
    list.fail(fmt::format("there must be 1 to {} orbitals", kMostOrbitals));
  }
  for (const Value& entry : list.items()) {
    entry.allow_keys({"name", "position", "U", "energy", "splitting", "sublattice"});
    Orbital orbital{entry.at("name").text(), read_vector(entry.at("position"), dimensions)};
    if (std::ranges::count(cell.orbitals, orbital.name, &Orbital::name) > 0) {
      entry.at("name").fail(fmt::format("two orbitals are named '{:.60}'", orbital.name));
    }
    if (const Value* u = entry.find("U")) orbital.u = u->number(-kLargestEnergy, kLargestEnergy);
    if (const Value* energy = entry.find("energy")) {
      orbital.energy = energy->number(-kLargestEnergy, kLargestEnergy);
    }
    if (const Value* value = entry.find("splitting"))
      orbital.splitting = read_splitting(*value, config);
    if (const Value* value = entry.find("sublattice")) orbital.sublattice = read_sublattice(*value);
    cell.orbitals.push_back(orbital);
    if ((orbital.sublattice == 0) != (cell.orbitals.front().sublattice == 0))
      entry.fail("give every orbital a sublattice, or none");
  }
}

void read_alternation(const Value& section, UnitCell& cell) {
  const int first = cell.orbitals.front().sublattice;
  if (const Value* value = section.find("alternating")) {
    if (first == 0) value->fail("needs a sublattice for each orbital");
    std::ranges::transform(for_each_direction(*value, static_cast<int>(cell.vectors.size())),
                           cell.alternating.begin(), &Value::boolean);
  }
  if (first != 0 && cell.alternating == std::array<bool, 3>{} &&
      std::ranges::count(cell.orbitals, -first, &Orbital::sublattice) == 0) {
    section.at("orbitals")
        .fail(
            "all sites are on one sublattice; if they swap from cell to cell, add "
            "lattice.alternating");
  }
}

UnitCell read_unit_cell(const Value& section, const Config& config) {
  UnitCell cell;
  const Value& vectors = section.at("vectors");
  const int dimensions = static_cast<int>(vectors.items().size());
  if (dimensions < 1 || dimensions > 3) vectors.fail("there must be 1 to 3 lattice vectors");
  double lengths = 1;
  for (const Value& item : vectors.items()) {
    const Vector& vector = cell.vectors.emplace_back(read_vector(item, dimensions));
    lengths *= std::sqrt(dot(vector, vector));
  }
  if (!(std::abs(Crystal{cell}.volume()) > 1e-9 * lengths)) {
    vectors.fail("they are not linearly independent");
  }
  read_orbitals(section.at("orbitals"), dimensions, config, cell);
  read_alternation(section, cell);
  read_hoppings(section.at("hoppings"), config, cell);
  const Value* fitted = section.find("fitted");
  cell.is_fitted = fitted != nullptr ? fitted->boolean() : section.at("hoppings").is_map();
  return cell;
}

UnitCell read_cell(const Value& section, Config& config) {
  std::vector<std::string_view> types = built_in_lattices();
  types.emplace_back("custom");
  const Value& type = section.at("type");
  config.given.type = type.choice(types);
  if (config.given.type == "custom") return read_unit_cell(section, config);
  for (const char* key : {"vectors", "orbitals", "hoppings", "alternating", "fitted"}) {
    if (const Value* value = section.find(key)) value->fail("needs lattice.type: custom");
  }
  return built_in_cell(config.given.type);
}

Grid read_size(const Value& size, const Crystal& crystal) {
  Offset sides{1, 1, 1};
  std::ranges::transform(for_each_direction(size, crystal.dimensions()), sides.begin(),
                         [](const Value& side) { return side.integer(1, kMostSites); });
  const Index sites = Index{sides[0]} * sides[1] * sides[2] * crystal.orbitals();
  if (sites < 2 || sites > kMostSites) {
    size.fail(fmt::format("{} is out of range: there must be 2 to {} sites", sites, kMostSites));
  }
  return {sides[0], sides[1], sides[2]};
}

// A cell stays fitted only where that changes the model, so that equal models are stored alike.
void apply_fitted_rules(const Value& size, Crystal& crystal, Config& config) {
  const bool is_fitted = std::exchange(crystal.cell.is_fitted, false);
  const auto ends_on_its_site = [&](const Hopping& bond) { return crystal.ends_on_its_site(bond); };
  const auto is_left_out = [&](const Hopping& bond) { return crystal.is_too_thin_for(bond); };
  const bool has_images = std::ranges::any_of(crystal.cell.hoppings, ends_on_its_site);
  if (has_images && !is_fitted)
    size.fail(fmt::format(
        "a hopping reaches round the lattice to the site it starts from; use a larger size{}",
        config.given.type == "custom" ? ", or make it an on-site energy with lattice.fitted: true"
                                      : ""));
  const bool needs_neighbours = config.couplings.interacts_on_bonds();
  config.given.cell.is_fitted = crystal.cell.is_fitted =
      is_fitted &&
      (needs_neighbours || has_images || std::ranges::any_of(crystal.cell.hoppings, is_left_out));
  if (is_fitted && needs_neighbours) mark_nearest_neighbours(crystal);
}

}  // namespace

int find_orbital(const Value& name, const UnitCell& cell) {
  std::vector<std::string_view> names;
  for (const Orbital& orbital : cell.orbitals) {
    if (orbital.name == name.text()) return static_cast<int>(names.size());
    names.emplace_back(orbital.name);
  }
  name.fail(fmt::format("there is no orbital '{:.60}'{} The orbitals are {}.", name.text(),
                        suggestion(name.text().substr(0, 60), names), fmt::join(names, ", ")));
}

Offset read_offset(const Value* value, const UnitCell& cell) {
  Offset offset{};
  if (value == nullptr || value->is("0")) return offset;
  if (cell.vectors.empty()) value->fail("needs a generated lattice");
  std::ranges::transform(
      items_for_directions(*value, static_cast<int>(cell.vectors.size())), offset.begin(),
      [](const Value& item) { return item.integer(-kLongestOffset, kLongestOffset); });
  return offset;
}

Complex read_amplitude_and_phase(const Value& entry) {
  Complex amplitude{1, 0};
  if (const Value* value = entry.find("amplitude")) {
    if (value->is_list() && value->items().empty()) value->fail("expected a number or [re, im]");
    amplitude = read_amplitude(value->is_list() ? value->items() : std::vector{*value});
  }
  const Value* phase = entry.find("phase");
  return phase != nullptr ? amplitude * Boundary{.twist = phase->number(-1e3, 1e3)}.phase()
                          : amplitude;
}

SpinMatrix read_spin(const Value& value) {
  return static_cast<SpinMatrix>(1 + value.choice_among(yaml_text::kSpinNames));
}

Complex without_rounding(Complex value) {
  const double noise = 1e-14 * magnitude(value);
  return {std::abs(value.re) > noise ? value.re : 0, std::abs(value.im) > noise ? value.im : 0};
}

void read_crystal(const Value& section, const Value& model, Config& config) {
  config.given.cell = read_cell(section, config);
  Crystal crystal{.cell = config.given.cell, .square = config.given.type == "square"};
  const Value& size = section.at("size");
  crystal.grid = read_size(size, crystal);
  if (const Value* boundary = section.find("boundary")) {
    std::ranges::transform(for_each_direction(*boundary, crystal.dimensions()),
                           crystal.boundaries.begin(), read_boundary);
  }
  crystal.cell.hoppings = bonds_of(crystal.cell.hoppings, config.couplings);
  apply_fitted_rules(size, crystal, config);
  if (const Index bonds = crystal.grid.cells() * std::ssize(crystal.cell.hoppings);
      bonds > kMostBonds) {
    size.fail(fmt::format("makes {} bonds, and the limit is {}", bonds, kMostBonds));
  }
  for (int axis = 0; axis < crystal.dimensions(); ++axis) {
    const int side = crystal.grid.sides()[axis];
    if (crystal.cell.alternating[axis] && side > 1 && side % 2 == 1 && crystal.wraps(axis))
      size.fail(fmt::format("sublattices cannot alternate round a periodic side of {}", side));
  }
  apply_flux(model.or_empty("flux"), crystal, config.couplings);
  config.lattice = tile(crystal);
  if (config.lattice.bonds() == 0) size.fail("the lattice has no bonds at this size");
}

}  // namespace dqmc
