#pragma once

#include "core/backend/kernel_table.hpp"
#include "core/field/boson_kernels.hpp"
#include "core/field/coupling_kernels.hpp"
#include "core/field/discrete_kernels.hpp"
#include "core/field/gauge_kernels.hpp"
#include "core/field/gauge_move_kernels.hpp"
#include "core/field/gaussian_kernels.hpp"
#include "core/field/oscillator_kernels.hpp"
#include "core/field/patches.hpp"

namespace dqmc::field_kernels {

using ElementKernels =
    KernelList<AnglesToPhases, ColourNoise, CopyPatches, CopyScaled, DrawVertices,
               EvaluatePolynomials, FollowMoments, GaugeGradient, GaussianForce, GaussianGradient,
               GaussianSiteFactors, LayerGradient, MoveLines, MoveOscillators, PhaseChainRule,
               PlainGradient, PlaquetteSines, ProposeGaugeMove, ProposeSiteMove, RotateOscillators,
               SetPlainFactors, TurnPhases>::WithBothScalars<SetFactors, SetLayerFactors, SetLinks>;
using TeamKernels =
    KernelList<CountReversals, FlipWorldLines, GaugeSliceAction, GaussianSliceAction,
               OscillatorAction, RedrawWorldLines, ReflectCluster, SumPolynomial, VertexAction,
               WanderWindings, WeighWindings>::WithBothScalars<VertexPhase>;

}  // namespace dqmc::field_kernels
