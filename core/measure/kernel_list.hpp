#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/measure/gauge_field_kernels.hpp"
#include "core/measure/minors_kernel.hpp"
#include "core/measure/row_kernels.hpp"
#include "core/measure/swap_kernel.hpp"

namespace dqmc::measure_kernels {

using ElementKernels = KernelList<AddDrift, CollectRows, FluxCorrelator, FluxToMomentum,
                                  WeighRows>::WithBothScalars<AddMinors, SwapRoots>;
using TeamKernels = KernelList<GaugeScalars, LocalFluxCorrelator>;

}  // namespace dqmc::measure_kernels
