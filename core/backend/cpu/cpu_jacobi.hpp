#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// DenseAlgebra::orthogonalize for one matrix, on one thread.
template <class Scalar>
int jacobi_sweeps(int n, Scalar* x, const int* exponents, Scalar* v);

}  // namespace dqmc
