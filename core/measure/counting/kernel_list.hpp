#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/measure/counting/boson_total_kernel.hpp"
#include "core/measure/counting/density_matrix.hpp"
#include "core/measure/counting/pair_matrix_kernel.hpp"
#include "core/measure/counting/snapshot_kernel.hpp"
#include "core/measure/counting/total_kernels.hpp"

namespace dqmc::counting_kernels {

using ElementKernels = KernelList<AddBosonSamples, AddFourierSums, AddMoments, AddPairMatrix,
                                  GatherDensity<double, double>, GatherDensity<double, Complex>,
                                  GatherDensity<Complex, Complex>,
                                  IncludeDeterminant>::WithBothScalars<SampleFactor, TurnedDensity>;
using TeamKernels = KernelList<>::WithBothScalars<DrawOccupations, SumCumulants>;

}  // namespace dqmc::counting_kernels
