#pragma once

#include "gpu/runtime.hpp"

namespace dqmc::gpu {

// A block's registers hold a whole matrix up to this size.
template <class Scalar>
constexpr int kLargestResident = kIsComplex<Scalar> ? 96 : 144;

// DenseAlgebra::invert for those, in one launch that reads and writes each element once.
template <class Scalar>
void invert_in_registers(MatrixBatch batch, Scalar* a, Scalar* inverse,
                         LogDeterminant<Scalar>* determinants);

}  // namespace dqmc::gpu
