#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/sampler/bridge_kernels.hpp"
#include "core/sampler/exchange_kernel.hpp"
#include "core/sampler/local_kernels.hpp"
#include "core/sampler/spin_pass_kernels.hpp"

namespace dqmc::sampler_kernels {

// clang-format off
template <class Scalar> using DecideWholeOfOne = DecideVertices<Scalar, 1, Pivots::kWhole>;
template <class Scalar> using DecideWholeOfTwo = DecideVertices<Scalar, 2, Pivots::kWhole>;
template <class Scalar> using DecideSingleOfOne = DecideVertices<Scalar, 1, Pivots::kSingle>;
template <class Scalar> using DecideSingleOfTwo = DecideVertices<Scalar, 2, Pivots::kSingle>;
template <class Scalar> using DecideSeveralOfOne = DecideVertices<Scalar, 1, Pivots::kSeveral>;
template <class Scalar> using DecideSeveralOfTwo = DecideVertices<Scalar, 2, Pivots::kSeveral>;
// clang-format on

using ElementKernels =
    KernelList<SwapChosen>::WithBothScalars<DrawInsertion, FlipDrivingSpins, NoteParities,
                                            OfferInsertions, OfferPairs, OfferWorms,
                                            SetSpareFactors>;
using TeamKernels = KernelList<>::WithBothScalars<
    ChangeInsertion, DecideSeveralOfOne, DecideSeveralOfTwo, DecideSingleOfOne, DecideSingleOfTwo,
    DecideWholeOfOne, DecideWholeOfTwo, FlipAlongRoute, FlipFreeSpins, SumCandidates, SumWorms>;

}  // namespace dqmc::sampler_kernels
