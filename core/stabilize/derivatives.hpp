#pragma once

#include "core/backend/profile.hpp"
#include "core/fermion/fermion_matrix.hpp"

namespace dqmc {

// Collects Re ∂ ln det M over one stretch of τ after another. The derivatives of a slice are by the
// angle of each bond, or if it has diagonals, by the logarithm of each element of those. If a field
// turns their phases, the imaginary parts of those follow.
template <class Scalar>
class Derivatives {
 public:
  Derivatives(Backend& backend, Profile& profile, FermionMatrix<Scalar>& matrix);

  // For the slices from … to − 1, given the two matrices of derivative_kernels.hpp just before
  // them. It may change both, and `spare`.
  void collect(int from, int to, Matrices<Scalar> right, Matrices<Scalar> left,
               Matrices<Scalar> spare);
  // [matrices, ltrot, derivatives]
  [[nodiscard]] const double* values() const { return values_.data(); }

 private:
  template <class Kernel>
  void follow(Kernel kernel, int to, Matrices<Scalar> spare);
  void cross_dense(Matrices<Scalar> right, Matrices<Scalar> left, Matrices<Scalar> spare);

  Backend& backend_;
  Profile& profile_;
  FermionMatrix<Scalar>& matrix_;
  int in_slice_;
  Buffer<Stage> stages_;
  Buffer<double> values_;
  Buffer<double> sums_;
};

}  // namespace dqmc
