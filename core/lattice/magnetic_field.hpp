// A uniform field through a two-dimensional crystal. With (u, v) a site's position in units of the
// lattice vectors and B = 2π flux / cells, c†_i c_j gets the phase B (u_j − u_i)(v_i + v_j)/2, and
// c(u, v + L₂) = e^{−i B L₂ u} c(u, v).
#pragma once

#include "core/lattice/crystal.hpp"

namespace dqmc {

// As one flavour feels it.
class MagneticField {
 public:
  MagneticField(const Crystal& crystal, int flavor);

  // The phase of c†_i c_j between these orbitals of these cells, on an endless lattice.
  [[nodiscard]] Complex along(Offset start, int from, Offset end, int to) const;
  // What a magnetic translation by this step gives a c that lies `offset` from the first cell.
  [[nodiscard]] Complex of_step(Offset step, Offset offset, int orbital) const;
  // The same for the step to a cell of the lattice, with the phase of the boundary.
  [[nodiscard]] Complex of_translation(int cell, Offset offset, int orbital) const;
  // The whole phase of a hopping that starts in this cell, but for the twists.
  [[nodiscard]] Complex of_hopping(int cell, const Hopping& hopping) const;

 private:
  // These two are in units of B.
  [[nodiscard]] double area_under(Offset start, int from, Offset end, int to) const;
  [[nodiscard]] double area_of_translation(int cell, Offset offset, int orbital) const;
  [[nodiscard]] Complex phase_of(double area) const;

  Grid grid_;
  double flux_;
  std::vector<Vector> places_;
};

}  // namespace dqmc
