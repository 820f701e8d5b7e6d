#pragma once

#include "gpu/runtime.hpp"

namespace dqmc::gpu {

// DenseAlgebra::invert by blocked Gauss–Jordan elimination with partial pivoting, for matrices of
// more than 64 rows.
template <class Scalar>
class GaussJordan {
 public:
  // A block's registers must hold a row.
  static constexpr int kLargest = (128 << 10) / sizeof(Scalar);

  explicit GaussJordan(Backend& backend) : backend_(backend), factors_(backend), order_(backend) {}

  // Of its scratch, for each matrix of n × n.
  static int factor_columns(int n);
  void invert(MatrixBatch batch, Scalar* a, Scalar* inverse, LogDeterminant<Scalar>* determinants);

 private:
  Backend& backend_;
  Scratch<Scalar> factors_;
  Scratch<int> order_;
};

}  // namespace dqmc::gpu
