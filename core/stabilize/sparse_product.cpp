#include "core/stabilize/sparse_product.hpp"

#include <tuple>

#include "core/stabilize/propagator_kernels.hpp"
#include "core/stabilize/ring_kernels.hpp"

namespace dqmc {
namespace {

// If a GPU holds so many of its teams at once, or in any case if that is 0.
template <class Kernel>
bool launch_if_it_fits(Backend& backend, const Kernel& kernel, int teams) {
  if (teams * kernel.launch().scratch_bytes > backend.fast_scratch_bytes()) return false;
  backend.for_teams(kernel.launch(), kernel);
  return true;
}

// The double tile reads each gate half as often. If none fits, the wide one makes the best use of
// the slow scratch.
template <class Scalar, class... Members>
void launch_gates(Backend& backend, const Members&... members) {
  std::ignore = (!backend.uses_host_memory() &&
                 launch_if_it_fits(backend, ApplyToDoubleTile<Scalar>{members...}, 3)) ||
                launch_if_it_fits(backend, ApplyToWideTile<Scalar>{members...}, 1) ||
                launch_if_it_fits(backend, ApplyToHalfTile<Scalar>{members...}, 1) ||
                launch_if_it_fits(backend, ApplyToThinTile<Scalar>{members...}, 1) ||
                launch_if_it_fits(backend, ApplyToWideTile<Scalar>{members...}, 0);
}

// Two teams of the double tile are faster than four of the wide one.
template <class Scalar, class... Members>
void launch_rings(Backend& backend, const Members&... members) {
  std::ignore = launch_if_it_fits(backend, RingsOfDoubleTile<Scalar>{members...}, 2) ||
                launch_if_it_fits(backend, RingsOfWideTile<Scalar>{members...}, 1) ||
                launch_if_it_fits(backend, RingsOfHalfTile<Scalar>{members...}, 0);
}

// A step takes somewhat longer than a gate, and more so if few share their gates.
template <class Scalar>
bool rings_pay(const Backend& backend, const RingPlan& plan, const std::vector<GatePass>& passes,
               int modes) {
  constexpr int kFewGates = 4096;
  const Index narrowest = Index{modes} * TileShape<Scalar, 64>::kPitchBytes +
                          std::ssize(plan.tables) * Index{sizeof(RingPlan::Word)};
  Index gates = 0;
  for (const GatePass& pass : passes) gates += pass.count > 0 ? pass.count : modes / 2;
  return 4 * plan.steps_walked < 3 * gates && plan.bytes_before_rings <= kFewGates &&
         narrowest <= backend.fast_scratch_bytes();
}

}  // namespace

template <class Scalar>
SparseProduct<Scalar>::SparseProduct(Backend& backend, const FermionMatrix<Scalar>& matrix,
                                     Side side, int start, int length, bool dual)
    : backend_(backend),
      matrix_(matrix),
      dual_(dual),
      gate_passes_(backend, 0),
      ring_passes_(backend, 0),
      ring_tables_(backend, 0) {
  const SliceOperator<Scalar>& op = matrix.op();
  const SliceShape shape{op.ndim, op.diagonal != nullptr, op.zep_stride == 0};
  const auto singles = single_passes(matrix.stages_on_host(), shape, start, length, dual);
  const std::vector<GatePass> merged = merged_passes(singles, shape);
  // A CPU's cache serves a pass as fast as it computes it, so rings gain nothing there.
  if (!backend.uses_host_memory() && !matrix.fixed_gates().modes.empty() && op.ndim % 2 == 0 &&
      op.ndim <= RingStep::kMostModes) {
    const RingPlan plan =
        ring_plan<Scalar>(singles, matrix.fixed_gates(), op.ndim, side == Side::kRight);
    if (rings_pay<Scalar>(backend, plan, merged, op.ndim)) {
      ring_passes_ = {backend, plan.passes};
      ring_tables_ = {backend, plan.tables};
      bytes_before_rings_ = plan.bytes_before_rings;
      bytes_before_steps_ = plan.bytes_before_steps;
      return;
    }
  }
  gate_passes_ = {backend, merged};
}

template <class Scalar>
void SparseProduct<Scalar>::apply(int slice, const TiledMatrices<Scalar>& matrices) const {
  const SliceOperator<Scalar>& op = matrix_.op();
  const SliceStages& stages = matrix_.stages();
  if (ring_passes_.size() == 0)
    return launch_gates<Scalar>(backend_, op, stages, slice, gate_passes_.data(),
                                static_cast<int>(gate_passes_.size()), dual_, matrices);
  const Index in_slice = op.diagonal != nullptr ? Index{stages.layers} * op.ndim : 0;
  launch_rings<Scalar>(backend_,
                       RingRoute<Scalar>{ring_passes_.data(), static_cast<int>(ring_passes_.size()),
                                         ring_tables_.data(), static_cast<int>(ring_tables_.size()),
                                         bytes_before_rings_, bytes_before_steps_, stages.variants,
                                         op.diagonal + slice * in_slice, op.ltrot * in_slice,
                                         stages.layers, dual_ != (matrices.side == Side::kRight)},
                       matrices);
}

template class SparseProduct<double>;
template class SparseProduct<Complex>;

}  // namespace dqmc
