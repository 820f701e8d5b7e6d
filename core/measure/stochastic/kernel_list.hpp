#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/measure/stochastic/contraction_kernels.hpp"
#include "core/measure/stochastic/noise_kernels.hpp"

namespace dqmc::stochastic_kernels {

using ElementKernels = KernelList<AddChannelSums, CollectPhases, CollectSolutions, DrawNoise>;
using TeamKernels = KernelList<ContractLater, TransformEarlier>;

}  // namespace dqmc::stochastic_kernels
