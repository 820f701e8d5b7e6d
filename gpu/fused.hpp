// DenseAlgebra's fused forms.
#pragma once

#include "gpu/runtime.hpp"

namespace dqmc::gpu {

// Each block keeps a square in shared memory. This pitch gives a product's lanes separate banks.
constexpr int kSquareSide = 64;
constexpr int kSquarePitch = 68;
template <class Scalar>
constexpr Index kSquareBytes = Index{kSquareSide} * kSquarePitch * sizeof(Scalar);

// `finished` has a 0 for each matrix, before and after.
template <class Scalar>
void fused_pivot_step(const PivotStep<Scalar>& step, unsigned* finished);
// The same, faster, for real matrices whose columns are aligned to pairs. Returns false, with
// nothing done, if they are too large for one block.
bool stream_pivot_step(const PivotStep<double>& step);

template <class Scalar>
std::shared_ptr<const void> arranged_links(Backend& backend, const Scalar* fixed, int count);
template <class Scalar>
void fused_chain(const Chain<Scalar>& chain);

}  // namespace dqmc::gpu
