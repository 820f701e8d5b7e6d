#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/path/collective_kernels.hpp"
#include "core/path/listed_copy.hpp"

namespace dqmc::path_kernels {

// clang-format off
template <class Scalar> using DrawSitesOfOne = DrawSites<Scalar, 1>;
template <class Scalar> using DrawSitesOfTwo = DrawSites<Scalar, 2>;
template <class Scalar> using DrawSitesOfJoined = DrawSites<Scalar, 1, 2>;
// clang-format on

using ElementKernels =
    KernelList<DropFirstSlices>::WithBothScalars<LeanTowardsWalker, SetCollectiveFactors,
                                                 SlopesOfOverlap, TakeOverlap>;
using TeamKernels =
    KernelList<CopyListedRows<double>, CopyListedRows<std::int8_t>>::WithBothScalars<
        DrawAnyVertices, DrawCollectively, DrawSitesOfOne, DrawSitesOfTwo, DrawSitesOfJoined>;

}  // namespace dqmc::path_kernels
