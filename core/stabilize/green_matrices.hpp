// With B(τ, 0) = A_R C_R⁻¹ and B(β, τ)† = A_L C_L⁻¹, everything comes from one well-scaled matrix:
//
//   K       = A_L† A_R + C_L† C_R        det M = det K / (conj(det C_L) det C_R)
//   G(τ, τ) = 1 − A_R K⁻¹ A_L†
#pragma once

#include "core/backend/profile.hpp"
#include "core/stabilize/product.hpp"

namespace dqmc {

struct Mismatch;

// The Green's functions at one time, for each computed matrix.
template <class Scalar>
struct GreenMatrices {
  GreenMatrices(Backend& backend, Profile& profile, MatrixBatch batch, int columns);

  // K⁻¹, the determinants and the spreads.
  void invert(Product<Scalar>& left, Product<Scalar>& right);
  // A_R K⁻¹, after that.
  Matrices<Scalar> multiply_by_inverse(Product<Scalar>& right);
  // G(τ, τ), after invert().
  void renew(Product<Scalar>& left, Product<Scalar>& right, bool compare);
  // Exchanges a function with the one in `fresh`, and may note their difference as a wrap error.
  void replace(Buffer<Scalar>& propagated, bool compare);
  // One of the buffers, in the shape of A.
  Matrices<Scalar> tall(Buffer<Scalar>& buffer) const {
    return Matrices<Scalar>::packed(buffer.data(), batch.count, batch.n, cores.n);
  }

  Backend& backend;
  Profile& profile;
  MatrixBatch batch;
  MatrixBatch cores;
  Buffer<Scalar> fresh;  // K, and then each function as it is formed
  Buffer<Scalar> inverse;
  Buffer<Scalar> right_by_inverse;
  Buffer<Scalar> equal_time;
  Buffer<Scalar> particle;
  Buffer<Scalar> hole;
  Buffer<LogDeterminant<Scalar>> determinants;
  Buffer<Mismatch> mismatches;
  Buffer<double> wrap_errors;
  Buffer<double> spreads;
};

}  // namespace dqmc
