#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

template <class Scalar>
class CpuDense final : public DenseAlgebra<Scalar> {
 public:
  void multiply(MatrixBatch batch, Form form_a, const Scalar* a, Form form_b, const Scalar* b,
                Scalar* product) override;
  void factorize(MatrixBatch batch, Scalar* a, int* pivots) override;
  void solve(MatrixBatch batch, const Scalar* lu, const int* pivots, Scalar* right) override;
  int orthogonalize(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v) override;
};

extern template class CpuDense<double>;
extern template class CpuDense<Complex>;

}  // namespace dqmc
