#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/backend/matrix_kernels.hpp"
#include "core/backend/pivot_step_kernels.hpp"
#include "core/backend/vector_kernels.hpp"

namespace dqmc::backend_kernels {

using ElementKernels =
    KernelList<Combine, CopyAccepted, CopyLines, DrawNormal, KeepLargestMismatch, PickColumns,
               Scale,
               SumWalkerGroups>::WithBothScalars<AddIdentity, DeterminantOfLu, ExchangePivots>;
using TeamKernels =
    KernelList<DotProducts, ListTaken>::WithBothScalars<CopyBlocks, FindMismatch, PackPivots>;

}  // namespace dqmc::backend_kernels
