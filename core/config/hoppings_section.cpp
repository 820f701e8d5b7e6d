// A unit cell's hoppings.
#include <fmt/format.h>

#include <map>

#include "core/config/lattice_section.hpp"
#include "core/config/wannier_file.hpp"

namespace dqmc {
namespace {

using Ends = std::tuple<int, int, Offset>;

Ends ends_of(const Hopping& hopping) { return {hopping.from, hopping.to, hopping.offset}; }
Ends ends_back(const Hopping& hopping) {
  return {hopping.to, hopping.from, {-hopping.offset[0], -hopping.offset[1], -hopping.offset[2]}};
}

Hopping read_hopping(const Value& entry, const Config& config, const UnitCell& cell) {
  entry.allow_keys({"from", "to", "offset", "amplitude", "phase", "scale", "spin"});
  Hopping hopping{find_orbital(entry.at("from"), cell), find_orbital(entry.at("to"), cell),
                  read_offset(entry.find("offset"), cell), read_amplitude_and_phase(entry)};
  const Value* spin = entry.find("spin");
  if (ends_of(hopping) == ends_back(hopping))
    entry.fail(spin != nullptr ? "joins an orbital to itself; give the orbital a splitting instead"
                               : "joins an orbital to itself; give the orbital an energy instead");
  if (const Value* scale = entry.find("scale");
      scale != nullptr && scale->choice({"t", "t2"}) == "t2")
    hopping.scale = HoppingScale::kT2;
  if (spin == nullptr) return hopping;
  require_two_flavors(*spin, config);
  hopping.spin = read_spin(*spin);
  hopping.amplitude = without_rounding(hopping.amplitude);
  return hopping;
}

// Each hopping brings its conjugate along, so one that is also written out counts once.
std::vector<Hopping> read_list(const Value& list, const Config& config, const UnitCell& cell) {
  std::vector<Hopping> hoppings;
  std::map<std::pair<Ends, SpinMatrix>, std::size_t> places;
  for (const Value& entry : list.items()) {
    const Hopping own = read_hopping(entry, config, cell);
    if (places.contains({ends_of(own), own.spin})) entry.fail("is given twice");
    const auto place = places.find({ends_back(own), own.spin});
    if (place == places.end()) {
      places[{ends_of(own), own.spin}] = hoppings.size();
      hoppings.push_back(own);
      continue;
    }
    const Hopping& back = hoppings[place->second];
    if (back.scale == own.scale &&
        magnitude(conj(back.amplitude) - own.amplitude) <= 1e-12 * magnitude(own.amplitude))
      continue;
    entry.fail(fmt::format(
        "contradicts its own conjugate: the hopping the other way makes this one's amplitude "
        "[{}, {}], with the same scale. One of the two is enough.",
        back.amplitude.re, 0 - back.amplitude.im));
  }
  return hoppings;
}

}  // namespace

void read_hoppings(const Value& value, const Config& config, UnitCell& cell) {
  cell.hoppings =
      value.is_map() ? read_wannier_file(value, config, cell) : read_list(value, config, cell);
  std::vector<int> neighbours(cell.orbitals.size());
  for (const Hopping& bond : bonds_of(cell.hoppings, {.t2 = 1})) {
    for (const int end : {bond.from, bond.to}) {
      if (++neighbours[end] <= kMostNeighbours) continue;
      value.fail(fmt::format("gives an orbital more than {} neighbours{}", kMostNeighbours,
                             value.is_map() ? "; raise its cutoff" : ""));
    }
  }
}

std::vector<Hopping> bonds_of(const std::vector<Hopping>& entries, const ModelOptions& model) {
  const std::array scales{model.t, model.t2, model.t_perp};
  std::vector<Hopping> bonds;
  std::map<Ends, std::size_t> places;
  for (const Hopping& entry : entries) {
    if (entry.scale == HoppingScale::kT2 && model.t2 == 0) continue;
    const bool is_back = places.contains(ends_back(entry));
    const auto [place, is_new] =
        places.emplace(is_back ? ends_back(entry) : ends_of(entry), bonds.size());
    if (is_new) bonds.push_back({entry.from, entry.to, entry.offset, {}, entry.scale});
    Hopping& bond = bonds[place->second];
    bond.scale = std::min(bond.scale, entry.scale);
    const Complex amplitude = scales.at(static_cast<int>(entry.scale)) *
                              (is_back ? conj(entry.amplitude) : entry.amplitude);
    if (entry.spin == SpinMatrix::kIdentity) {
      bond.amplitude = amplitude;
    } else if (abs2(amplitude) > 0) {
      bond.with_spin = bond.with_spin.value_or(SpinBlock{}) + amplitude * SpinBlock::of(entry.spin);
    }
  }
  return bonds;
}

}  // namespace dqmc
