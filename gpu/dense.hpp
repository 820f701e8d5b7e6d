#pragma once

#include "gpu/fused.hpp"
#include "gpu/inverse.hpp"
#include "gpu/products.hpp"
#include "gpu/resident_inverse.hpp"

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

// Products are cuBLAS's; all else is our own.
template <class Scalar>
class GpuDense final : public DenseAlgebra<Scalar> {
 public:
  GpuDense(Backend& backend, Blas& blas)
      : backend_(backend),
        blas_(blas),
        own_inverse_(backend),
        library_inverse_(backend, blas.handle.get()),
        flags_(backend),
        finished_(backend) {}

  void multiply(Matrices<Scalar> a, Matrices<Scalar> b, Matrices<Scalar> c, double alpha,
                double beta) override {
    multiply_batches(blas_, a, b, c, alpha, beta);
  }
  void invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
              LogDeterminant<Scalar>* determinants) override;
  [[nodiscard]] double bytes_to_invert(MatrixBatch batch) const override {
    if (batch.n <= kLargestResident<Scalar>) return 0;
    return static_cast<double>(GaussJordan<Scalar>::factor_columns(batch.n) * batch.columns() *
                               sizeof(Scalar));
  }
  int orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) override;

  [[nodiscard]] bool fuses_step_of(int pivots) const override;
  void eliminate(const PivotStep<Scalar>& step) override {
    fused_pivot_step(step, finished_.reserve(step.green.count));
  }
  [[nodiscard]] bool fuses_chain_of(int side) const override;
  std::shared_ptr<const void> arranged_for_chain(const Scalar* plain, int count) override {
    return arranged_links(backend_, plain, count);
  }
  void apply(const Chain<Scalar>& chain) override { fused_chain(chain); }

 private:
  Backend& backend_;
  Blas& blas_;
  GaussJordan<Scalar> own_inverse_;
  LibraryInverse<Scalar> library_inverse_;
  Scratch<int> flags_;
  Scratch<unsigned> finished_;
};

}  // namespace dqmc::gpu
