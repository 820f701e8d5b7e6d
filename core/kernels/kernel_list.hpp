// Every portable kernel, for the back ends that compile them.
#pragma once

#include <stdexcept>
#include <string>
#include <unordered_map>

#include "core/backend/matrix_kernels.hpp"
#include "core/backend/pivot_step_kernels.hpp"
#include "core/backend/vector_kernels.hpp"
#include "core/field/discrete_kernels.hpp"
#include "core/field/gauge_kernels.hpp"
#include "core/field/gauge_move_kernels.hpp"
#include "core/field/gaussian_kernels.hpp"
#include "core/field/oscillator_kernels.hpp"
#include "core/field/phonon_kernels.hpp"
#include "core/measure/exact/exact_kernels.hpp"
#include "core/measure/gauge_field_kernels.hpp"
#include "core/measure/minors_kernel.hpp"
#include "core/measure/row_kernels.hpp"
#include "core/measure/stochastic/contraction_kernels.hpp"
#include "core/measure/stochastic/noise_kernels.hpp"
#include "core/measure/swap_kernel.hpp"
#include "core/parity/elimination_kernel.hpp"
#include "core/sampler/bridge_kernels.hpp"
#include "core/sampler/exchange.hpp"
#include "core/sampler/local_kernels.hpp"
#include "core/solver/fermion_kernels.hpp"
#include "core/solver/recurrence_kernels.hpp"
#include "core/solver/solver_kernels.hpp"
#include "core/stabilize/derivative_kernels.hpp"
#include "core/stabilize/product_kernels.hpp"
#include "core/stabilize/propagator_kernels.hpp"
#include "core/stabilize/svd_kernels.hpp"

namespace dqmc {

template <class... Kernels>
struct KernelList {
  // With the real and the complex form of each of these.
  template <template <class> class... More>
  using WithBothScalars = KernelList<Kernels..., More<double>..., More<Complex>...>;

  // Launcher<Kernel>::start, for the kernel of this type.
  template <template <class> class Launcher>
  static auto launcher_of(std::type_index type) {
    using Start = std::common_type_t<decltype(&Launcher<Kernels>::start)...>;
    static const std::unordered_map<std::type_index, Start> kTable{
        {typeid(Kernels), &Launcher<Kernels>::start}...};
    const auto found = kTable.find(type);
    if (found == kTable.end())
      throw std::logic_error(std::string("kernel_list.hpp lacks ") + type.name());
    return found->second;
  }
};

// Called as kernel(element) for independent elements.
using ElementKernels = KernelList<
    AddChannelSums, AddDrift, AddOne, AnglesToPhases, ChangeFrame<double, double>,
    ChangeFrame<double, float>, ChangeFrame<float, double>, CollectPhases, CollectRows,
    CollectSolutions, ColourNoise, Combine, CopyAccepted, CopyLines, CorrelatePairs<double, double>,
    CorrelatePairs<double, Complex>, CorrelatePairs<Complex, Complex>, DiagonalGradient, DrawNoise,
    DrawNormal, FluxCorrelator, FluxToMomentum, FollowMoments, FollowPhases, GaugeGradient,
    GaussianGradient, GaussianSiteFactors, KeepLargestMismatch, MoveOscillators, PhaseChainRule,
    PickColumns, PlainPhononGradient, PlaquetteSines, ProposeGaugeMove, ProposeSiteMove,
    RecurrencePass, RotateOscillators, Scale, SetPlainFactors, SumDerivatives, SumWalkerGroups,
    SwapChosen<std::int8_t>, SwapChosen<double>,
    WeighRows>::WithBothScalars<AddIdentity, AddMinors, ApplyDiagonal, ApplyInsertions,
                                ChooseInsertion, SumCandidates, ConvertFactors, DeterminantOfLu,
                                ExchangePivots, IncludeScales, PhononGradient, ScaleAfterSvd,
                                SetFactors, SetPhononFactors, SwapRoots>;

// clang-format off
template <class Scalar> using DecideWholeOfOne = DecideVertices<Scalar, 1, Pivots::kWhole>;
template <class Scalar> using DecideWholeOfTwo = DecideVertices<Scalar, 2, Pivots::kWhole>;
template <class Scalar> using DecideSingleOfOne = DecideVertices<Scalar, 1, Pivots::kSingle>;
template <class Scalar> using DecideSingleOfTwo = DecideVertices<Scalar, 2, Pivots::kSingle>;
template <class Scalar> using DecideSeveralOfOne = DecideVertices<Scalar, 1, Pivots::kSeveral>;
template <class Scalar> using DecideSeveralOfTwo = DecideVertices<Scalar, 2, Pivots::kSeveral>;
// clang-format on

// Called as kernel(team, item, scratch) for independent items. A team is a thread block on a GPU
// and one thread on a CPU; see SerialTeam for what it offers.
using TeamKernels =
    KernelList<ApplyFermionMatrix, AroundDenseHopping, ContractLater, CountReversals, CrProducts,
               DotProducts, EliminateOverBytes, EvaluateProfiles<double, double>,
               EvaluateProfiles<double, Complex>, EvaluateProfiles<Complex, Complex>, GaugeScalars,
               GaugeSliceAction, GaussianSliceAction, ListTaken, LocalFluxCorrelator, MoveCrVectors,
               OscillatorAction, PhaseGradient, TransformEarlier, WanderWindings, WeighWindings>::
        WithBothScalars<AddMeans, ApplyToDoubleTile, ApplyToHalfTile, ApplyToThinTile,
                        ApplyToWideTile, CollectPairs, ColumnNorms, CopyBlocks, DecideSeveralOfOne,
                        DecideSeveralOfTwo, DecideSingleOfOne, DecideSingleOfTwo, DecideWholeOfOne,
                        DecideWholeOfTwo, FindMismatch, FlipWorldLines, FollowFewColumns,
                        FollowManyColumns, HoleOfGreen, InvertCholesky, OwnLogWeight, OwnPhase,
                        PackPivots, ScaleAfterQr, SortColumns>;

}  // namespace dqmc
