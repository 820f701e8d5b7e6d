#include "core/lattice/crystal.hpp"

#include <algorithm>

namespace dqmc {
namespace {

Vector cross(const Vector& a, const Vector& b) {
  return {a[1] * b[2] - a[2] * b[1], a[2] * b[0] - a[0] * b[2], a[0] * b[1] - a[1] * b[0]};
}

std::array<Vector, 3> completed_basis(const UnitCell& cell) {
  std::array<Vector, 3> basis{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}};
  std::copy(cell.vectors.begin(), cell.vectors.end(), basis.begin());
  return basis;
}

void add_scaled(double factor, const Vector& in, Vector& out) {
  for (int k = 0; k < 3; ++k) out[k] += factor * in[k];
}

}  // namespace

bool Crystal::periodic() const {
  for (int axis = 0; axis < 3; ++axis) {
    if (boundaries[axis].open && grid.sides()[axis] > 1) return false;
  }
  return true;
}

bool Crystal::wraps(int axis) const {
  return !boundaries[axis].open &&
         (grid.sides()[axis] > 1 || std::ranges::any_of(cell.hoppings, [&](const Hopping& hopping) {
            return (cell.is_fitted || hopping.from != hopping.to) && hopping.offset[axis] != 0;
          }));
}

bool Crystal::is_too_thin_for(const Hopping& hopping) const {
  for (int axis = 0; axis < 3 && hopping.from == hopping.to && !cell.is_fitted; ++axis) {
    if (grid.sides()[axis] == 1 && !boundaries[axis].open && hopping.offset[axis] != 0) return true;
  }
  return false;
}

bool Crystal::returns_to_its_cell(Offset offset) const {
  for (int axis = 0; axis < 3; ++axis) {
    if (offset[axis] != 0 && (boundaries[axis].open || offset[axis] % grid.sides()[axis] != 0))
      return false;
  }
  return true;
}

bool Crystal::ends_on_its_site(const Hopping& hopping) const {
  return hopping.from == hopping.to && returns_to_its_cell(hopping.offset) &&
         !is_too_thin_for(hopping);
}

// With its conjugate, such a hopping is −(B + B†) for a matrix B between the spins.
std::vector<Orbital> Crystal::orbitals_with_images() const {
  std::vector<Orbital> result = cell.orbitals;
  for (const Hopping& hopping : cell.hoppings) {
    if (!ends_on_its_site(hopping)) continue;
    const Complex phase = reach(0, hopping.offset).value_or(Image{}).phase;
    const auto [up, down] = (phase * hopping.with_spin.value_or(SpinBlock{})).at;
    Orbital& orbital = result[hopping.from];
    orbital.energy -= 2 * (phase * hopping.amplitude).re + up[0].re + down[1].re;
    add_scaled(-1, {down[0].re + up[1].re, down[0].im - up[1].im, up[0].re - down[1].re},
               orbital.splitting);
  }
  return result;
}

std::optional<Crystal::Image> Crystal::image(int from, const Hopping& hopping) const {
  if (is_too_thin_for(hopping) || ends_on_its_site(hopping)) return std::nullopt;
  return reach(from, hopping.offset);
}

std::optional<Crystal::Image> Crystal::reach(int from, Offset offset) const {
  Image result{0, {1, 0}};
  for (int axis = 0; axis < 3; ++axis) {
    const int side = grid.sides()[axis];
    const Boundary boundary = boundaries[axis];
    int place = grid.coordinates(from)[axis] + offset[axis];
    if ((place < 0 || place >= side) && boundary.open) return std::nullopt;
    for (; place >= side; place -= side) result.phase = result.phase * boundary.phase();
    for (; place < 0; place += side) result.phase = result.phase * conj(boundary.phase());
    result.cell = result.cell * side + place;
  }
  return result;
}

Vector Crystal::displacement(Offset offset) const {
  Vector sum{};
  for (int axis = 0; axis < dimensions(); ++axis) add_scaled(offset[axis], cell.vectors[axis], sum);
  return sum;
}

Vector Crystal::position(Offset offset, int orbital) const {
  Vector sum = displacement(offset);
  add_scaled(1, cell.orbitals[orbital].position, sum);
  return sum;
}

std::vector<Vector> Crystal::places_of_orbitals() const {
  std::vector<Vector> places(orbitals());
  for (int axis = 0; axis < dimensions(); ++axis) {
    Vector unit{};
    unit.at(axis) = 1;
    for (int a = 0; a < orbitals(); ++a)
      places[a].at(axis) = dot(momentum(unit), cell.orbitals[a].position);
  }
  return places;
}

double Crystal::reach_along_x(const Hopping& hopping) const {
  const Vector& x = cell.vectors[0];
  return (dot(x, position(hopping.offset, hopping.to)) - dot(x, position({}, hopping.from))) /
         std::sqrt(dot(x, x));
}

double Crystal::volume() const {
  const auto basis = completed_basis(cell);
  return dot(basis[0], cross(basis[1], basis[2]));
}

Vector Crystal::momentum(Vector angles) const {
  const auto basis = completed_basis(cell);
  Vector sum{};
  for (int axis = 0; axis < dimensions(); ++axis) {
    add_scaled(angles[axis] / volume(), cross(basis[(axis + 1) % 3], basis[(axis + 2) % 3]), sum);
  }
  return sum;
}

Vector Crystal::angles(int index, bool twisted) const {
  Vector result{};
  for (int axis = 0; axis < 3; ++axis) {
    const int side = grid.sides()[axis];
    const double twist =
        twisted && boundaries[axis].twist != 0 && wraps(axis) ? boundaries[axis].twist : 0;
    result[axis] = (2 * kPi * grid.coordinates(index)[axis] + twist) / side;
  }
  return result;
}

}  // namespace dqmc
