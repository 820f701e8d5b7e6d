// Gates that are the same for all walkers, multiplied out on clusters of a few modes. The families
// along x and y of a square lattice commute, so one of each makes plaquettes, and a slice takes two
// passes over a matrix in place of six.
#pragma once

#include <span>

#include "core/stabilize/gate_passes.hpp"

namespace dqmc {

// One with fewer modes repeats its first, with the same row in its matrices and a column of zeros.
struct alignas(16) Cluster {
  static constexpr int kModes = 4;
  static constexpr int kHighestMode = 65535;

  std::uint16_t modes[kModes];
  // The numbers of its matrices, which are applied before and after the diagonal.
  int before;
  int after;
};

template <class Scalar>
struct alignas(16) ClusterMatrix {
  Scalar rows[Cluster::kModes][Cluster::kModes];
};

// Any of its three factors may be missing.
struct alignas(16) ClusterPass {
  int begin;  // among the clusters
  int count;
  int slice;           // counted from that of the starting place
  std::int16_t layer;  // of the diagonal, or −1
  bool has_before : 1;
  bool has_after : 1;
  bool inverts_diagonal : 1;
};

template <class Scalar>
struct ClusterPlan {
  std::vector<ClusterPass> passes;
  std::vector<Cluster> clusters;
  std::vector<ClusterMatrix<Scalar>> matrices;  // [number, variants]; equal ones are shared
};

// The same product as single_passes(), or its conjugate.
template <class Scalar>
ClusterPlan<Scalar> cluster_plan(const std::vector<GatePass>& singles, const FixedGates& gates,
                                 int modes, bool conjugates);

}  // namespace dqmc
