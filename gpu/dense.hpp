#pragma once

#include "gpu/runtime.hpp"

namespace dqmc::gpu {

// Products and LU from cuBLAS; the Jacobi sweeps are our own.
template <class Scalar>
class GpuDense final : public DenseAlgebra<Scalar> {
 public:
  GpuDense(Backend& backend, cublasHandle_t blas)
      : backend_(backend), blas_(blas), addresses_(backend), flags_(backend) {}

  void multiply(MatrixBatch batch, Form form_a, const Scalar* a, Form form_b, const Scalar* b,
                Scalar* product) override;
  void factorize(MatrixBatch batch, Scalar* a, int* pivots) override;
  void solve(MatrixBatch batch, const Scalar* lu, const int* pivots, Scalar* right) override;
  int orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) override;

 private:
  using Native = std::remove_pointer_t<decltype(native(std::declval<Scalar*>()))>;
  // The address of every matrix of each batch in turn, on the device.
  Native* const* addresses(MatrixBatch batch, std::initializer_list<const Scalar*> firsts);

  Backend& backend_;
  cublasHandle_t blas_;
  Scratch<const Scalar*> addresses_;
  Scratch<int> flags_;
};

extern template class GpuDense<double>;
extern template class GpuDense<Complex>;

}  // namespace dqmc::gpu
