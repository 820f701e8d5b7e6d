// The built-in unit cells. Each gives its geometry, and its hoppings follow from the distances.
#include <algorithm>
#include <map>

#include "core/lattice/crystal.hpp"

namespace dqmc {
namespace {

// Each bond once, in the order +x before +y before +z.
void add_two_shells(UnitCell& cell) {
  constexpr int kReach = 2;
  const Crystal crystal{cell};
  const auto side = [&](int axis) { return axis < crystal.dimensions() ? 2 * kReach + 1 : 1; };
  const Grid box{side(0), side(1), side(2)};
  std::map<long, std::vector<Hopping>> shells;
  for (int from = 0; from < crystal.orbitals(); ++from) {
    for (int to = from; to < crystal.orbitals(); ++to) {
      for (int k = box.cells() - 1; k >= (from == to ? box.cells() / 2 + 1 : 0); --k) {
        Offset offset = box.coordinates(k);
        for (int axis = 0; axis < 3; ++axis) offset[axis] -= side(axis) / 2;
        Vector hop = crystal.position(offset, to);
        for (int axis = 0; axis < 3; ++axis) hop[axis] -= cell.orbitals[from].position[axis];
        shells[std::lround(1e6 * dot(hop, hop))].push_back({from, to, offset});
      }
    }
  }
  cell.hoppings = shells.begin()->second;
  for (Hopping hopping : std::next(shells.begin())->second) {
    hopping.scale = HoppingScale::kT2;
    cell.hoppings.push_back(hopping);
  }
}

void add_second_layer(UnitCell& cell) {
  cell.orbitals.push_back(cell.orbitals.front());
  for (Hopping hopping : std::vector(cell.hoppings)) {
    hopping.from = hopping.to = 1;
    cell.hoppings.push_back(hopping);
  }
  cell.hoppings.push_back({0, 1, {}, {1, 0}, HoppingScale::kTPerp});
  // Hoppings of one kind then share their families.
  std::ranges::stable_sort(cell.hoppings, {}, &Hopping::scale);
}

}  // namespace

const std::vector<std::string_view>& built_in_lattices() {
  static const std::vector<std::string_view> kNames{"chain",  "square", "honeycomb", "triangular",
                                                    "kagome", "lieb",   "cubic",     "bilayer"};
  return kNames;
}

UnitCell built_in_cell(std::string_view name) {
  const double height = std::sqrt(3.0) / 2;
  UnitCell cell{{{1, 0, 0}}, {Orbital{}}};
  if (name == "honeycomb" || name == "triangular" || name == "kagome") {
    cell.vectors.push_back({0.5, height, 0});
  } else if (name != "chain") {
    cell.vectors.push_back({0, 1, 0});
  }
  if (name == "cubic") cell.vectors.push_back({0, 0, 1});
  if (name == "honeycomb") cell.orbitals.push_back({.position = {0.5, height / 3, 0}});
  if (name == "kagome") {
    cell.orbitals.push_back({.position = {0.5, 0, 0}});
    cell.orbitals.push_back({.position = {0.25, height / 2, 0}});
  }
  if (name == "lieb") {
    cell.orbitals.push_back({.position = {0.5, 0, 0}});
    cell.orbitals.push_back({.position = {0, 0.5, 0}});
  }
  add_two_shells(cell);
  if (name == "bilayer") add_second_layer(cell);
  for (std::size_t k = 0; k < cell.orbitals.size(); ++k) cell.orbitals[k].name = "ABC"[k];
  return cell;
}

}  // namespace dqmc
