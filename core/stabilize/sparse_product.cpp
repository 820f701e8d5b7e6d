#include "core/stabilize/sparse_product.hpp"

#include <tuple>

#include "core/stabilize/cluster_kernels.hpp"
#include "core/stabilize/propagator_kernels.hpp"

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

template <class Scalar, class... Members>
void launch_clusters(Backend& backend, const Members&... members) {
  std::ignore = (!backend.uses_host_memory() &&
                 launch_if_it_fits(backend, ClustersOfDoubleTile<Scalar>{members...}, 3)) ||
                launch_if_it_fits(backend, ClustersOfWideTile<Scalar>{members...}, 2) ||
                launch_if_it_fits(backend, ClustersOfHalfTile<Scalar>{members...}, 0);
}

// A mode of a cluster takes somewhat longer than one of a gate.
bool clusters_pay(std::size_t clusters, const std::vector<GatePass>& passes, int modes) {
  Index of_gates = 0;
  for (const GatePass& pass : passes) of_gates += pass.count > 0 ? 2 * pass.count : modes;
  return 1.25 * Cluster::kModes * static_cast<double>(clusters) < static_cast<double>(of_gates);
}

}  // namespace

template <class Scalar>
SparseProduct<Scalar>::SparseProduct(Backend& backend, const FermionMatrix<Scalar>& matrix,
                                     Side side, int start, int length, bool dual)
    : backend_(backend),
      matrix_(matrix),
      dual_(dual),
      gate_passes_(backend, 0),
      cluster_passes_(backend, 0),
      clusters_(backend, 0),
      cluster_matrices_(backend, 0) {
  const SliceOperator<Scalar>& op = matrix.op();
  const SliceShape shape{op.ndim, op.diagonal != nullptr, op.zep_stride == 0};
  const auto singles = single_passes(matrix.stages_on_host(), shape, start, length, dual);
  const std::vector<GatePass> merged = merged_passes(singles, shape);
  if (!matrix.fixed_gates().modes.empty() && op.ndim <= Cluster::kHighestMode &&
      Index{op.ndim} * TileShape<Scalar, 64>::kPitchBytes <= backend.fast_scratch_bytes()) {
    const auto plan =
        cluster_plan<Scalar>(singles, matrix.fixed_gates(), op.ndim, side == Side::kRight);
    if (clusters_pay(plan.clusters.size(), merged, op.ndim)) {
      cluster_passes_ = {backend, plan.passes};
      clusters_ = {backend, plan.clusters};
      cluster_matrices_ = {backend, plan.matrices};
      return;
    }
  }
  gate_passes_ = {backend, merged};
}

template <class Scalar>
void SparseProduct<Scalar>::apply(int slice, const TiledMatrices<Scalar>& matrices) const {
  const SliceOperator<Scalar>& op = matrix_.op();
  const SliceStages& stages = matrix_.stages();
  if (cluster_passes_.size() == 0)
    return launch_gates<Scalar>(backend_, op, stages, slice, gate_passes_.data(),
                                static_cast<int>(gate_passes_.size()), dual_, matrices);
  const Index in_slice = op.diagonal != nullptr ? Index{stages.layers} * op.ndim : 0;
  launch_clusters<Scalar>(
      backend_,
      ClusterRoute<Scalar>{cluster_passes_.data(), static_cast<int>(cluster_passes_.size()),
                           clusters_.data(), cluster_matrices_.data(), stages.variants,
                           op.diagonal + slice * in_slice, op.ltrot * in_slice, stages.layers,
                           dual_ != (matrices.side == Side::kRight)},
      matrices);
}

template class SparseProduct<double>;
template class SparseProduct<Complex>;

}  // namespace dqmc
