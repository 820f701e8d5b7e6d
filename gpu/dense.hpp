#pragma once

#include "gpu/inverse.hpp"

namespace dqmc::gpu {

// DenseAlgebra::invert by cuBLAS's LU.
template <class Scalar>
class LibraryInverse {
 public:
  LibraryInverse(Backend& backend, cublasHandle_t blas)
      : backend_(backend), blas_(blas), addresses_(backend), pivots_(backend) {}

  void invert(MatrixBatch batch, Scalar* a, Scalar* inverse, LogDeterminant<Scalar>* determinants);

 private:
  Backend& backend_;
  cublasHandle_t blas_;
  Scratch<Scalar*> addresses_;
  Scratch<int> pivots_;
};

// Products are cuBLAS's; the inverse and the Jacobi sweeps are our own.
template <class Scalar>
class GpuDense final : public DenseAlgebra<Scalar> {
 public:
  GpuDense(Backend& backend, cublasHandle_t blas)
      : blas_(blas), own_inverse_(backend), library_inverse_(backend, blas), flags_(backend) {}

  void multiply(Matrices<Scalar> a, Matrices<Scalar> b, Matrices<Scalar> c, double alpha,
                double beta) override;
  void invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
              LogDeterminant<Scalar>* determinants) override;
  int orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) override;

 private:
  cublasHandle_t blas_;
  GaussJordan<Scalar> own_inverse_;
  LibraryInverse<Scalar> library_inverse_;
  Scratch<int> flags_;
};

}  // namespace dqmc::gpu
