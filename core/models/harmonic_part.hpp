// The harmonic oscillators that are closest to the scalars' potential. They set the speed of the
// trajectories and the sizes to expect, but no result.
#pragma once

#include "core/models/boson_system.hpp"

namespace dqmc {

// Of the coordinates from `first` on.
struct ScalarModes {
  int first;
  std::vector<double> frequencies;  // 0 for a mode that nothing depends on, as a centre of mass
  std::vector<double> vectors;  // by columns, of √mass · X; empty for the coordinates themselves
};

class HarmonicPart {
 public:
  // Each product is averaged over independent Gaussians round the centres, of the widths that this
  // gives them.
  HarmonicPart(const BosonSystem& system, double beta);

  // These are for each scalar.
  [[nodiscard]] const std::vector<double>& widths() const { return widths_; }
  // Its one minimum, or the points halfway between its wells, first that of the two deepest.
  [[nodiscard]] const std::vector<double>& centres(int scalar) const { return centres_[scalar]; }
  [[nodiscard]] double frequency(int scalar) const;
  // The product of two coordinates has this coefficient in the potential.
  [[nodiscard]] std::map<int, double> springs(int scalar) const { return row(scalar, widths_); }

  // Throws Refusal if nothing holds a mode.
  [[nodiscard]] std::vector<ScalarModes> normal_modes() const;

 private:
  [[nodiscard]] double gaussian_mean(const FieldPolynomial& polynomial,
                                     const std::vector<double>& widths) const;
  [[nodiscard]] std::map<int, double> row(int scalar, const std::vector<double>& widths) const;
  [[nodiscard]] ScalarModes modes_of(int first, int count, bool is_diagonal) const;
  void require_free(const std::map<int, double>& direction, double curvature) const;

  const BosonSystem& system_;
  std::vector<std::map<int, FieldPolynomial>> hessian_;
  std::vector<double> widths_;
  std::vector<std::vector<double>> centres_;
};

// Throws Refusal if H plainly falls without end along some direction of the scalars.
void require_bounded_potential(const Hamiltonian& hamiltonian, const BosonSystem& system);

}  // namespace dqmc
