#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/measure/exact/exact_kernels.hpp"

namespace dqmc::exact_kernels {

using ElementKernels = KernelList<CorrelatePairs<double, double>, CorrelatePairs<double, Complex>,
                                  CorrelatePairs<Complex, Complex>>;
using TeamKernels =
    KernelList<EvaluateProfiles<double, double>, EvaluateProfiles<double, Complex>,
               EvaluateProfiles<Complex, Complex>>::WithBothScalars<AddMeans, CollectPairs,
                                                                    HoleOfGreen>;

}  // namespace dqmc::exact_kernels
