#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/stabilize/derivative_kernels.hpp"
#include "core/stabilize/insertion_kernels.hpp"
#include "core/stabilize/product_kernels.hpp"
#include "core/stabilize/propagator_kernels.hpp"
#include "core/stabilize/ring_kernels.hpp"
#include "core/stabilize/svd_kernels.hpp"

namespace dqmc::stabilize_kernels {

using ElementKernels =
    KernelList<SumDerivatives>::WithBothScalars<ApplyDiagonal, ApplyHeld, ApplyInsertions,
                                                ConvertFactors, IncludeScales, LendInsertion,
                                                ScaleAfterSvd>;
using TeamKernels =
    KernelList<>::WithBothScalars<ApplyToDoubleTile, ApplyToHalfTile, ApplyToThinTile,
                                  ApplyToWideTile, RingsOfDoubleTile, RingsOfHalfTile,
                                  RingsOfWideTile, ColumnNorms, FollowFewColumns, FollowManyColumns,
                                  InvertCholesky, ScaleAfterQr, SortColumns>;

}  // namespace dqmc::stabilize_kernels
