#pragma once

#include "core/stabilize/cluster_passes.hpp"
#include "core/stabilize/vector_tile.hpp"

namespace dqmc {

// A ClusterPlan on the device, with the diagonals that it needs.
template <class Scalar>
struct ClusterRoute {
  const ClusterPass* passes;
  int count;
  const Cluster* clusters;
  const ClusterMatrix<Scalar>* matrices;
  int variants;
  const Scalar* diagonals;  // from the starting slice on, as [matrices, slices, layers, modes]
  Index diagonal_stride;
  int layers;
  bool conjugates_diagonals;
};

// Takes the vectors of a tile along a route.
template <class Scalar, int kRowBytes, int kThreads, int kRegisters, int kLanesOfCluster>
struct ApplyClusters {
  static constexpr int kMostLanes = kThreads;
  static constexpr int kMostRegisters = kRegisters;

  ClusterRoute<Scalar> route;
  TiledMatrices<Scalar> matrices;

  [[nodiscard]] TeamLaunch launch() const {
    return TileShape<Scalar, kRowBytes>::launch(matrices, 2 * matrices.modes());
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Tile<Team> tile(matrices, item, scratch);
    tile.fetch(team);
    for (int k = 0; k < route.count; ++k) {
      const ClusterPass pass = route.passes[k];
      if (pass.layer >= 0) {
        if (k > 0 && route.passes[k - 1].layer >= 0) team.sync();
        find_factors(team, tile, pass);
      }
      team.await_fetches();
      team.sync();
      apply(team, tile, pass);
    }
    team.sync();
    tile.store(team);
  }

 private:
  static constexpr int kModes = Cluster::kModes;
  template <class Team>
  using Tile = VectorTile<Scalar, kRowBytes, Team>;

  template <class Team>
  DQMC_KERNEL void find_factors(const Team& team, const Tile<Team>& tile, ClusterPass pass) const {
    const Scalar* diagonal = route.diagonals + tile.matrix() * route.diagonal_stride +
                             (pass.slice * route.layers + pass.layer) * matrices.modes();
    team.each(matrices.modes(), [&](Index mode) {
      const Scalar factor = route.conjugates_diagonals ? conj(diagonal[mode]) : diagonal[mode];
      tile.spare(static_cast<int>(mode)) = pass.inverts_diagonal ? reciprocal(factor) : factor;
    });
  }

  template <int kCount>
  static DQMC_KERNEL void multiply(const ClusterMatrix<Scalar>& matrix,
                                   Scalar (&values)[kModes][kCount]) {
    Scalar sums[kModes][kCount];
    DQMC_UNROLL
    for (int i = 0; i < kModes; ++i) {
      DQMC_UNROLL
      for (int j = 0; j < kModes; ++j) {
        const Scalar factor = matrix.rows[i][j];
        DQMC_UNROLL
        for (int k = 0; k < kCount; ++k)
          sums[i][k] =
              j == 0 ? factor * values[j][k] : multiply_add(factor, values[j][k], sums[i][k]);
      }
    }
    DQMC_UNROLL
    for (int k = 0; k < kModes * kCount; ++k)
      values[k / kCount][k % kCount] = sums[k / kCount][k % kCount];
  }

  template <class Team>
  DQMC_KERNEL void apply(const Team& team, const Tile<Team>& tile, ClusterPass pass) const {
    using Pack = typename Tile<Team>::Pack;
    constexpr int kWidth = Tile<Team>::kWidth;
    constexpr int kLanes =
        Tile<Team>::kPacks > kLanesOfCluster ? kLanesOfCluster : Tile<Team>::kPacks;
    constexpr int kPacks = Tile<Team>::kPacks / kLanes;
    const Cluster* clusters = settled(route.clusters + pass.begin);
    const ClusterMatrix<Scalar>* of_variant =
        settled(route.matrices + (route.variants > 1 ? tile.matrix() % route.variants : 0));
    team.template each<kLanes>(pass.count, [&](int member, int lane) {
      const Cluster cluster = clusters[member];
      Scalar values[kModes][kPacks * kWidth];
      DQMC_UNROLL
      for (int n = 0; n < kModes * kPacks; ++n) {
        const Pack pack = tile.at(cluster.modes[n / kPacks], n % kPacks * kLanes + lane);
        DQMC_UNROLL
        for (int k = 0; k < kWidth; ++k)
          values[n / kPacks][n % kPacks * kWidth + k] = pack.values[k];
      }
      if (pass.has_before) multiply(of_variant[cluster.before * route.variants], values);
      DQMC_UNROLL
      for (int i = 0; i < kModes && pass.layer >= 0; ++i) {
        const Scalar factor = tile.spare(cluster.modes[i]);
        DQMC_UNROLL
        for (Scalar& value : values[i]) value = factor * value;
      }
      if (pass.has_after) multiply(of_variant[cluster.after * route.variants], values);
      DQMC_UNROLL
      for (int n = 0; n < kModes * kPacks; ++n) {
        Pack pack;
        DQMC_UNROLL
        for (int k = 0; k < kWidth; ++k)
          pack.values[k] = values[n / kPacks][n % kPacks * kWidth + k];
        tile.at(cluster.modes[n / kPacks], n % kPacks * kLanes + lane) = pack;
      }
    });
  }
};

template <class Scalar>
using ClustersOfDoubleTile = ApplyClusters<Scalar, 256, 256, 80, kIsComplex<Scalar> ? 16 : 8>;
template <class Scalar>
using ClustersOfWideTile = ApplyClusters<Scalar, 128, 512, 64, 8>;
template <class Scalar>
using ClustersOfHalfTile = ApplyClusters<Scalar, 64, 512, 64, 8>;

}  // namespace dqmc
