#pragma once

#include "core/stabilize/ring_passes.hpp"
#include "core/stabilize/vector_tile.hpp"

namespace dqmc {

// A RingPlan on the device, with the diagonals that it needs.
template <class Scalar>
struct RingRoute {
  const RingPass* passes;
  int count;
  const RingPlan::Word* tables;
  int words;
  int bytes_before_rings;
  int bytes_before_steps;
  int variants;
  const Scalar* diagonals;  // from the starting slice on, as [matrices, slices, layers, modes]
  Index diagonal_stride;
  int layers;
  bool conjugates_diagonals;
};

// Takes the vectors of a tile along a route.
template <class Scalar, int kRowBytes>
struct ApplyRings {
  // A large lattice has a narrower tile, and more rings.
  static constexpr int kMostLanes = kRowBytes > 128 ? 128 : 256;
  static constexpr int kMostRegisters = 128;

  RingRoute<Scalar> route;
  TiledMatrices<Scalar> matrices;

  [[nodiscard]] TeamLaunch launch() const {
    TeamLaunch teams = TileShape<Scalar, kRowBytes>::launch(matrices, 2 * matrices.modes());
    teams.scratch_bytes += route.words * Index{sizeof(RingPlan::Word)};
    return teams;
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    auto* tables = static_cast<RingPlan::Word*>(scratch);
    const Tile<Team> tile(matrices, item, tables + route.words);
    RingPass pass{.layer = -1};
    RingPass next = route.passes[0];
    tile.fetch(team);
    team.each(route.words, [&](Index k) { team.fetch(tables[k], route.tables[k]); });
    for (int k = 1; k <= route.count; ++k) {
      if (pass.layer >= 0 && next.layer >= 0) team.sync();
      pass = next;
      next = route.passes[k < route.count ? k : 0];
      if (pass.layer >= 0) find_factors(team, tile, pass);
      team.await_fetches();
      team.sync();
      team.template each<kRowBytes / sizeof(Values)>(pass.count, [&](int ring, int lane) {
        if (pass.layer < 0) return walk<kNowhere>(tile, tables, pass, ring, lane);
        pass.ends_with_diagonal ? walk<kAtEnd>(tile, tables, pass, ring, lane)
                                : walk<kAtStart>(tile, tables, pass, ring, lane);
      });
    }
    team.sync();
    tile.store(team);
  }

 private:
  template <class Team>
  using Tile = VectorTile<Scalar, kRowBytes, Team>;
  enum Scaling : std::uint8_t { kNowhere, kAtStart, kAtEnd };

  // A lane's vectors at one mode.
  static constexpr int kBytes = DQMC_GPU_OR_CPU(16, 64);
  static constexpr int kCount = kBytes / sizeof(Scalar);
  struct alignas(16) Values {
    Scalar at[kCount];
  };

  template <class Team>
  DQMC_KERNEL void find_factors(const Team& team, const Tile<Team>& tile, RingPass pass) const {
    const Scalar* diagonal = route.diagonals + tile.matrix() * route.diagonal_stride +
                             (pass.slice * route.layers + pass.layer) * matrices.modes();
    team.each(matrices.modes(), [&](Index mode) {
      const Scalar factor = route.conjugates_diagonals ? conj(diagonal[mode]) : diagonal[mode];
      tile.spare(static_cast<int>(mode)) = pass.inverts_diagonal ? reciprocal(factor) : factor;
    });
  }

  static DQMC_KERNEL void mix(const Scalar (&gate)[2][2], Values& i, Values& j) {
    for (int k = 0; k < kCount; ++k) {
      const Scalar new_i = multiply_add(gate[0][1], j.at[k], gate[0][0] * i.at[k]);
      j.at[k] = multiply_add(gate[1][0], i.at[k], gate[1][1] * j.at[k]);
      i.at[k] = new_i;
    }
  }

  // The first step's modes wait in registers until the ring closes.
  template <Scaling kScaling, class AnyTile>
  DQMC_KERNEL void walk(const AnyTile& tile, const RingPlan::Word* tables, RingPass pass, int ring,
                        int lane) const {
    const auto* bytes = reinterpret_cast<const char*>(tables);
    const auto [begin, count] =
        reinterpret_cast<const Ring*>(bytes + route.bytes_before_rings)[pass.begin + ring];
    const RingStep* steps =
        reinterpret_cast<const RingStep*>(bytes + route.bytes_before_steps) + begin;
    const RingGates<Scalar>* of_variant = reinterpret_cast<const RingGates<Scalar>*>(bytes) +
                                          (route.variants > 1 ? tile.matrix() % route.variants : 0);
    const auto place = [&](int mode) -> Values& {
      return reinterpret_cast<Values*>(&tile.at(mode, 0))[lane];
    };
    const auto scaled = [&](Scaling when, int mode, Values values) {
      for (int k = 0; k < kCount && when == kScaling; ++k)
        values.at[k] = tile.spare(mode) * values.at[k];
      return values;
    };
    const auto read = [&](int mode) { return scaled(kAtStart, mode, place(mode)); };

    const RingStep start = steps[0];
    int number = start.gates;
    RingGates<Scalar> gates = of_variant[number * route.variants];
    const auto take_gates = [&](RingStep step) {
      if (step.gates != number) gates = of_variant[(number = step.gates) * route.variants];
    };
    const auto finish = [&](RingStep step, Values i, Values j) {
      if (pass.has_third) mix(gates.third, i, j);
      i = scaled(kAtEnd, step.i, i);
      j = scaled(kAtEnd, step.j, j);
      place(step.i) = i;
      place(step.j) = j;
    };

    Values start_i = read(start.i);
    Values start_j = read(start.j);
    mix(gates.first, start_i, start_j);
    if (count == 1) {
      mix(gates.second, start_j, start_i);
      return finish(start, start_i, start_j);
    }
    const RingStep second = steps[1];
    RingStep last = second;
    Values last_i = read(last.i);
    Values last_j = read(last.j);
    take_gates(last);
    mix(gates.first, last_i, last_j);
    mix(gates.second, start_j, last_i);
    RingStep next = steps[count > 2 ? 2 : 0];
    for (int k = 2; k < count; ++k) {
      const RingStep step = next;
      next = steps[k + 1 < count ? k + 1 : 0];
      Values i = read(step.i);
      Values j = read(step.j);
      take_gates(step);
      mix(gates.first, i, j);
      mix(gates.second, last_j, i);
      finish(last, last_i, last_j);
      last = step;
      last_i = i;
      last_j = j;
    }
    take_gates(start);
    mix(gates.second, last_j, start_i);
    finish(last, last_i, last_j);
    take_gates(second);
    finish(start, start_i, start_j);
  }
};

template <class Scalar>
using RingsOfDoubleTile = ApplyRings<Scalar, 256>;
template <class Scalar>
using RingsOfWideTile = ApplyRings<Scalar, 128>;
template <class Scalar>
using RingsOfHalfTile = ApplyRings<Scalar, 64>;

}  // namespace dqmc
