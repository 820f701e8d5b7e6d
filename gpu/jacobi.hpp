#pragma once

#include "core/backend/backend.hpp"

namespace dqmc::gpu {

// DenseAlgebra::orthogonalize. `flags` is device scratch of batch.count + 1.
template <class Scalar>
int jacobi_sweeps(MatrixBatch batch, Scalar* x, const int* exponents, Scalar* v, int* flags);

}  // namespace dqmc::gpu
