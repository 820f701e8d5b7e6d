#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/solver/fermion_kernels.hpp"
#include "core/solver/recurrence_kernels.hpp"
#include "core/solver/solver_kernels.hpp"

namespace dqmc::solver_kernels {

using ElementKernels =
    KernelList<ChangeFrame<double, double>, ChangeFrame<double, float>, ChangeFrame<float, double>,
               DiagonalGradient, FollowPhases, RecurrencePass>;
using TeamKernels =
    KernelList<ApplyFermionMatrix, AroundDenseHopping, CrProducts, MoveCrVectors, PhaseGradient>;

}  // namespace dqmc::solver_kernels
