// Every portable kernel: a small struct whose call operator each back end compiles for its device.
// A new one is named here, and its header in kernel_definitions.hpp.
#pragma once

#include <variant>

#include "core/base/scalar.hpp"

namespace dqmc {

template <class... Kernels>
using AnyKernelOf = std::variant<const Kernels*...>;

template <class Scalar>
struct SetIdentity;
template <class Scalar>
struct CombineScales;
template <class Scalar>
struct ScaleInverse;

// Called as kernel(element) for independent elements.
using ElementKernel =
    AnyKernelOf<struct SubtractFrom, struct DrawNormal, struct CopyAccepted, struct AddFiltered,
                struct AnglesToPhases, struct GaugeGradient, struct PhaseChainRule,
                struct ProposeGaugeMove, struct PlaquetteSines, struct FluxToMomentum,
                struct FluxCorrelator, struct SumWalkerGroups, SetIdentity<double>,
                SetIdentity<Complex>, CombineScales<double>, CombineScales<Complex>,
                ScaleInverse<double>, ScaleInverse<Complex>>;

template <class Scalar>
struct MultiplySlices;
template <class Scalar>
struct ColumnNorms;
template <class Scalar>
struct SortColumns;
template <class Scalar>
struct AddLogDeterminant;
template <class Scalar>
struct LargestDifference;

// Called as kernel(team, item, scratch) for independent items. A team is a thread block on a GPU
// and one thread on a CPU; see SerialTeam for what it offers.
using TeamKernel =
    AnyKernelOf<struct DotProducts, struct ApplyFermionMatrix, struct PhaseGradient,
                struct GaugeAction, struct GaugeScalars, struct LocalFluxCorrelator,
                struct EqualTimeScalars, struct EqualTimeCorrelators, struct DisplacedScalars,
                struct DisplacedSpinCorrelator, MultiplySlices<double>, MultiplySlices<Complex>,
                ColumnNorms<double>, ColumnNorms<Complex>, SortColumns<double>,
                SortColumns<Complex>, AddLogDeterminant<double>, AddLogDeterminant<Complex>,
                LargestDifference<double>, LargestDifference<Complex>>;

}  // namespace dqmc
