#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/measure/exact/determinant_kernel.hpp"

namespace dqmc::exact_kernels {

using ElementKernels = KernelList<CorrelatePairs<double, double>, CorrelatePairs<double, Complex>,
                                  CorrelatePairs<Complex, Complex>>;
using TeamKernels =
    KernelList<CorrelateDeterminants<double, double>, CorrelateDeterminants<double, Complex>,
               CorrelateDeterminants<Complex, Complex>, EvaluateProfiles<double, double>,
               EvaluateProfiles<double, Complex>, EvaluateProfiles<Complex, Complex>>::
        WithBothScalars<AddMeans, CollectPairs, HoleOfGreen>;

}  // namespace dqmc::exact_kernels
