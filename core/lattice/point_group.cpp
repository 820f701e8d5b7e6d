#include "core/lattice/point_group.hpp"

#include <algorithm>
#include <cmath>

namespace dqmc {
namespace {

// Users round their vectors and positions.
constexpr double kSlack = 0.02;
using Columns = std::array<Offset, 3>;
constexpr Columns kIdentity{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};

// Whether the image of this axis keeps its length, its angles with the earlier ones, and the torus.
bool fits(const Crystal& crystal, const Columns& columns, int axis) {
  const std::vector<Vector>& vectors = crystal.cell.vectors;
  for (int other = 0; other <= axis; ++other) {
    const double product =
        dot(crystal.displacement(columns.at(axis)), crystal.displacement(columns.at(other)));
    if (abs2(product - dot(vectors[axis], vectors[other])) >
        abs2(kSlack) * dot(vectors[axis], vectors[axis]) * dot(vectors[other], vectors[other]))
      return false;
  }
  const Offset sides = crystal.grid.sides();
  return std::ranges::all_of(Offset{0, 1, 2}, [&](int k) {
    return columns.at(axis).at(k) * sides.at(axis) % sides.at(k) == 0;
  });
}

// The columns of a reduced cell's rotations have no element beyond ±1.
void add_rotations(const Crystal& crystal, Columns columns, int axis, std::vector<Columns>& all) {
  if (axis == crystal.dimensions()) return all.push_back(columns);
  for (int k = 0; k < 27; ++k) {
    const Offset image = columns.at(axis) = {k % 3 - 1, k / 3 % 3 - 1, k / 9 - 1};
    if (std::all_of(image.begin() + crystal.dimensions(), image.end(), std::logical_not()) &&
        fits(crystal, columns, axis))
      add_rotations(crystal, columns, axis + 1, all);
  }
}

// The one that takes the first orbital to `target`. Orbitals at one place keep their order.
std::optional<PointOperation> operation_of(const std::vector<Vector>& places,
                                           const Columns& columns, int target) {
  PointOperation operation{columns};
  const auto goes_to = [&](const Vector& place, int orbital) {
    Offset shift{};
    for (int k = 0; k < 3; ++k) {
      double miss = places[target].at(k) - places[orbital].at(k);
      for (int axis = 0; axis < 3; ++axis)
        miss += columns.at(axis).at(k) * (place.at(axis) - places[0].at(axis));
      shift.at(k) = static_cast<int>(std::lround(miss));
      if (std::abs(miss - shift.at(k)) > kSlack) return false;
    }
    if (std::ranges::count(operation.orbitals, orbital) > 0) return false;
    operation.orbitals.push_back(orbital);
    operation.shifts.push_back(shift);
    return true;
  };
  for (const Vector& place : places) {
    int orbital = operation.orbitals.empty() ? target : 0;
    while (orbital < std::ssize(places) && !goes_to(place, orbital)) ++orbital;
    if (orbital == std::ssize(places)) return std::nullopt;
  }
  return operation;
}

}  // namespace

int PointOperation::cell_after(Grid grid, int cell, Offset shift) const {
  const Offset at = grid.coordinates(cell);
  int image = 0;
  for (int k = 0; k < 3; ++k) {
    const int side = grid.sides().at(k);
    const int place = shift.at(k) + columns[0].at(k) * at[0] + columns[1].at(k) * at[1] +
                      columns[2].at(k) * at[2];
    image = image * side + (place % side + side) % side;
  }
  return image;
}

int PointOperation::site_after(Grid grid, int site) const {
  const int count = static_cast<int>(orbitals.size());
  return cell_after(grid, site / count, shifts[site % count]) * count + orbitals[site % count];
}

std::vector<PointOperation> point_operations(const Crystal& crystal) {
  if (!crystal.periodic() || crystal.has_flux() || crystal.angles(0, true) != Vector{}) return {};
  std::vector<Columns> rotations;
  add_rotations(crystal, kIdentity, 0, rotations);
  const std::vector<Vector> places = crystal.places_of_orbitals();
  std::vector<PointOperation> operations;
  for (const Columns& columns : rotations) {
    for (int target = columns == kIdentity ? 1 : 0; target < crystal.orbitals(); ++target) {
      if (auto operation = operation_of(places, columns, target))
        operations.push_back(*std::move(operation));
    }
  }
  return operations;
}

}  // namespace dqmc
