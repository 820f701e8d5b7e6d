#include "core/lattice/neighbours.hpp"

#include <algorithm>
#include <cmath>
#include <map>
#include <tuple>

namespace dqmc {
namespace {

// From, to, and the offset between their cells.
using OrbitalPair = std::tuple<int, int, Offset>;

// Of a pair and its way back, the one that stands for both.
OrbitalPair oriented(int from, int to, Offset offset) {
  return std::max(OrbitalPair{from, to, offset},
                  OrbitalPair{to, from, {-offset[0], -offset[1], -offset[2]}});
}

Vector separation(const Crystal& crystal, int from, int to, Offset offset) {
  Vector result = crystal.position(offset, to);
  for (int axis = 0; axis < 3; ++axis) result[axis] -= crystal.cell.orbitals[from].position[axis];
  return result;
}

double length_of(const Vector& vector) { return std::sqrt(dot(vector, vector)); }

// Orbitals closer than this are on one atom, since the centres of Wannier functions scatter a
// little.
double atom_size(const Crystal& crystal) {
  constexpr double kShareOfSpacing = 0.1;
  double spacing =
      std::pow(std::abs(crystal.volume()) / crystal.orbitals(), 1.0 / crystal.dimensions());
  for (const Vector& vector : crystal.cell.vectors) spacing = std::min(spacing, length_of(vector));
  return kShareOfSpacing * spacing;
}

// Calls visit(offset, distance) for at least the images of `to` that lie within `reach` of `from`.
template <class Visit>
void for_images(const Crystal& crystal, int from, int to, double reach, const Visit& visit) {
  constexpr double kFarthest = 100;  // in cells; no hopping is longer
  Offset first{};
  Offset last{};
  for (int axis = 0; axis < crystal.dimensions(); ++axis) {
    Vector unit{};
    unit[axis] = 1;
    const Vector dual = crystal.momentum(unit);
    const double centre = -dot(dual, separation(crystal, from, to, {}));
    const double width = reach * length_of(dual);
    first[axis] = static_cast<int>(std::ceil(std::clamp(centre - width, -kFarthest, kFarthest)));
    last[axis] = static_cast<int>(std::floor(std::clamp(centre + width, -kFarthest, kFarthest)));
  }
  for (Offset at = first; at[0] <= last[0]; ++at[0]) {
    for (at[1] = first[1]; at[1] <= last[1]; ++at[1]) {
      for (at[2] = first[2]; at[2] <= last[2]; ++at[2])
        visit(at, length_of(separation(crystal, from, to, at)));
    }
  }
}

// Each with its distance.
std::map<OrbitalPair, double> nearest_pairs(const Crystal& crystal) {
  // So that a slight distortion does not split the neighbours.
  constexpr double kSameShell = 1.05;
  const double atom = atom_size(crystal);
  double shortest = length_of(std::ranges::min(crystal.cell.vectors, {}, length_of));
  std::map<OrbitalPair, double> pairs;
  for (int from = 0; from < crystal.orbitals(); ++from) {
    for (int to = from; to < crystal.orbitals(); ++to) {
      for_images(crystal, from, to, kSameShell * shortest, [&](Offset offset, double distance) {
        if (distance < atom) return;
        shortest = std::min(shortest, distance);
        // Round a thin direction, an atom is not its own neighbour.
        if (!crystal.returns_to_its_cell(offset) ||
            length_of(separation(crystal, from, to, {})) >= atom)
          pairs[oriented(from, to, offset)] = distance;
      });
    }
  }
  std::erase_if(pairs, [&](const auto& pair) { return pair.second > kSameShell * shortest; });
  return pairs;
}

}  // namespace

void mark_nearest_neighbours(Crystal& crystal) {
  std::map<OrbitalPair, double> without_bond = nearest_pairs(crystal);
  for (Hopping& bond : crystal.cell.hoppings) {
    if (without_bond.erase(oriented(bond.from, bond.to, bond.offset)) > 0) {
      bond.scale = HoppingScale::kT;
    } else if (bond.scale == HoppingScale::kT) {
      bond.scale = HoppingScale::kTFar;
    }
  }
  for (const auto& [pair, distance] : without_bond) {
    const auto [from, to, offset] = pair;
    crystal.cell.hoppings.push_back({from, to, offset, {}});
  }
}

}  // namespace dqmc
