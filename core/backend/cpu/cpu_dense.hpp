#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

template <class Scalar>
class CpuDense final : public DenseAlgebra<Scalar> {
 public:
  void multiply(Matrices<Scalar> a, Matrices<Scalar> b, Matrices<Scalar> c, double alpha,
                double beta) override;
  void invert(MatrixBatch batch, Scalar* a, Scalar* inverse,
              LogDeterminant<Scalar>* determinants) override;
  int orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) override;
};

extern template class CpuDense<double>;
extern template class CpuDense<Complex>;

}  // namespace dqmc
