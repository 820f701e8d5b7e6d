#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/parity/elimination_kernel.hpp"

namespace dqmc::parity_kernels {

using ElementKernels = KernelList<>;
using TeamKernels = KernelList<EliminateOverBytes>;

}  // namespace dqmc::parity_kernels
