#include "core/lattice/magnetic_field.hpp"

#include <cmath>

namespace dqmc {

MagneticField::MagneticField(const Crystal& crystal, int flavor)
    : grid_(crystal.grid), flux_(crystal.flux_of(flavor)), places_(crystal.places_of_orbitals()) {}

double MagneticField::area_under(Offset start, int from, Offset end, int to) const {
  return (end[0] + places_[to][0] - start[0] - places_[from][0]) *
         (start[1] + places_[from][1] + end[1] + places_[to][1]) / 2;
}

double MagneticField::area_of_translation(int cell, Offset offset, int orbital) const {
  const Offset at = grid_.coordinates(cell);
  const double u = offset[0] + places_[orbital][0];
  const double crossings = std::floor(static_cast<double>(at[1] + offset[1]) / grid_.ly);
  return at[1] * u - crossings * grid_.ly * (at[0] + u);
}

// Quarter turns are exact, so that half a quantum in each square leaves the hoppings real.
Complex MagneticField::phase_of(double area) const {
  constexpr std::array<Complex, 5> kQuarters{{{-1, 0}, {0, -1}, {1, 0}, {0, 1}, {-1, 0}}};
  const double turns = std::remainder(flux_ * area / grid_.cells(), 1);
  return std::abs(std::remainder(turns, 0.25)) < 1e-13 ? kQuarters.at(std::lround(4 * turns) + 2)
                                                       : unit_phase(2 * kPi * turns);
}

Complex MagneticField::along(Offset start, int from, Offset end, int to) const {
  return phase_of(area_under(start, from, end, to));
}

Complex MagneticField::of_step(Offset step, Offset offset, int orbital) const {
  return phase_of(step[1] * (offset[0] + places_[orbital][0]));
}

Complex MagneticField::of_translation(int cell, Offset offset, int orbital) const {
  return phase_of(area_of_translation(cell, offset, orbital));
}

Complex MagneticField::of_hopping(int cell, const Hopping& hopping) const {
  return phase_of(area_under({}, hopping.from, hopping.offset, hopping.to) +
                  area_of_translation(cell, hopping.offset, hopping.to) -
                  area_of_translation(cell, {}, hopping.from));
}

}  // namespace dqmc
