#pragma once

#include "core/backend/buffer.hpp"

namespace dqmc {

// A batch of matrices u · diag(e^log_s) · v†.
template <class Scalar>
struct Factors {
  Factors(Backend& backend, MatrixBatch batch)
      : u(backend, batch.elements()),
        log_s(backend, batch.columns()),
        v(backend, batch.elements()) {}

  Buffer<Scalar> u;
  Buffer<double> log_s;
  Buffer<Scalar> v;
};

// Batched one-sided Jacobi SVD. Each singular value is accurate relative to itself, to rounding
// times the condition number of u with its columns normalized, however the columns are graded.
template <class Scalar>
class JacobiSvd {
 public:
  JacobiSvd(Backend& backend, MatrixBatch batch);

  void set_identity(Factors<Scalar>& factors);
  // Rewrites factors with any u and a unitary v as the SVD of the same matrix, largest value first.
  // Returns the number of sweeps.
  int decompose(Factors<Scalar>& factors);

 private:
  Backend& backend_;
  MatrixBatch batch_;
  Factors<Scalar> work_;
  Buffer<int> exponents_;
};

extern template class JacobiSvd<double>;
extern template class JacobiSvd<Complex>;

}  // namespace dqmc
