// The total currents of a Hamiltonian that repeats from cell to cell, as the share of one cell of
// an endless lattice.
#pragma once

#include "core/measure/normal_form.hpp"
#include "core/models/model.hpp"

namespace dqmc {

class Currents {
 public:
  // It leaves out what does not repeat, and the phonons.
  Currents(const Lattice& lattice, const Crystal& crystal, const ModelOptions& options);

  // H without the term in μ. Each product lies at the mean position of its ladders.
  [[nodiscard]] const NormalForm& energy() const { return energy_; }
  // i [H, P], where P sums the particles' positions along a Cartesian axis.
  [[nodiscard]] NormalForm of_charge(int axis) const;
  // The same with the sum of the energy's terms, each times its position.
  [[nodiscard]] NormalForm of_energy(int axis) const;
  // [P, [H, P′]]
  [[nodiscard]] NormalForm diamagnetic(int axis, int other) const;

 private:
  [[nodiscard]] double position(const LadderString& ladders, int axis) const;

  const Crystal& crystal_;
  NormalForm energy_;
};

// By how much a product changes P.
double displacement_by(const Crystal& crystal, const LadderString& ladders, int axis);

}  // namespace dqmc
