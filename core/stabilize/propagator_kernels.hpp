// Products of slices with matrices; propagator.hpp has the notation.
#pragma once

#include "core/stabilize/gate_passes.hpp"
#include "core/stabilize/vector_tile.hpp"

namespace dqmc {

// Takes the vectors of a tile through a list of passes. On the right, the factors are conjugated.
template <class Scalar, int kRowBytes>
struct ApplyStages {
  static constexpr int kMostLanes = kIsComplex<Scalar> ? 1024 : 768;
  static constexpr int kMostRegisters = kIsComplex<Scalar> ? 64 : 40;

  SliceOperator<Scalar> op;
  SliceStages stages;
  int slice;  // at the start
  const GatePass* passes;
  int count;
  bool dual;
  TiledMatrices<Scalar> matrices;

  [[nodiscard]] TeamLaunch launch() const {
    return TileShape<Scalar, kRowBytes>::launch(
        matrices,
        (op.ndim < 64 ? 4 * op.ndim : std::max(op.ndim, 128)) * (kRowBytes > 128 ? 2 : 1));
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Tile<Team> tile(matrices, item, scratch);
    tile.fetch(team);
    const int first_gate = stages.variants > 1 ? tile.matrix() % stages.variants * stages.gates : 0;
    team.await_fetches();
    for (int k = 0; k < count; ++k) {
      const GatePass pass = passes[k];
      team.sync();
      if (pass.count == 0) {
        scale(team, tile, pass);
      } else if (pass.layer < 0 && pass.after == 0) {
        apply_gates<true>(team, tile, pass, first_gate);
      } else {
        apply_gates<false>(team, tile, pass, first_gate);
      }
    }
    team.sync();
    tile.store(team);
  }

 private:
  template <class Team>
  using Tile = VectorTile<Scalar, kRowBytes, Team>;

  [[nodiscard]] DQMC_KERNEL Scalar on_side(Scalar value) const {
    return matrices.side == Side::kRight ? conj(value) : value;
  }
  [[nodiscard]] DQMC_KERNEL Scalar of_diagonal(Scalar value) const {
    return dual != (matrices.side == Side::kRight) ? conj(value) : value;
  }
  [[nodiscard]] DQMC_KERNEL const Scalar* diagonal_of(Index matrix, GatePass pass) const {
    return op.diagonal +
           ((matrix * op.ltrot + slice + pass.slice) * stages.layers + pass.layer) * op.ndim;
  }

  // A lane takes a whole site here, so that it inverts the factor only once.
  template <class Team>
  DQMC_KERNEL void scale(const Team& team, const Tile<Team>& tile, GatePass pass) const {
    const Scalar* diagonal = diagonal_of(tile.matrix(), pass);
    team.each(op.ndim, [&](Index site) {
      Scalar factor = of_diagonal(diagonal[site]);
      if (pass.inverts_diagonal) factor = reciprocal(factor);
      for (int pack = 0; pack < Tile<Team>::kPacks; ++pack) {
        for (Scalar& value : tile.at(static_cast<int>(site), pack).values) value = factor * value;
      }
    });
  }

  // The rows of a gate's matrix.
  template <class Own>
  struct Gate {
    Own ii;
    Scalar ij;
    Scalar ji;
    Own jj;
  };

  template <class Own, class Pack>
  static DQMC_KERNEL void mix_packs(Gate<Own> gate, Pack* __restrict at_i, Pack* __restrict at_j) {
    for (std::size_t k = 0; k < sizeof(Pack) / sizeof(Scalar); ++k) {
      const Scalar new_i = multiply_add(gate.ij, at_j->values[k], gate.ii * at_i->values[k]);
      at_j->values[k] = multiply_add(gate.ji, at_i->values[k], gate.jj * at_j->values[k]);
      at_i->values[k] = new_i;
    }
  }

  // A gate, or for a negative sign its inverse. `amplitude` has that sign in it.
  [[nodiscard]] DQMC_KERNEL Gate<double> gate_of(double c, Scalar amplitude, int sign,
                                                 bool rotates) const {
    if (kIsComplex<Scalar> && stages.has_free_gates && sign < 0) {
      const double factor = 1 / (c * c - abs2(amplitude));
      c *= factor;
      amplitude = factor * amplitude;
    }
    return {c, amplitude, rotates ? -conj(amplitude) : conj(amplitude), c};
  }

  // The product of a pass's three factors on one bond.
  [[nodiscard]] DQMC_KERNEL Gate<Scalar> merged_gate(GatePass pass, double c, Scalar amplitude,
                                                     const Scalar* diagonal, Bond bond) const {
    auto at_i = from_real<Scalar>(1);
    auto at_j = at_i;
    if (pass.layer >= 0) {
      const Scalar d_i = of_diagonal(diagonal[bond.i]);
      const Scalar d_j = of_diagonal(diagonal[bond.j]);
      const Scalar both = pass.inverts_diagonal ? reciprocal(d_i * d_j) : at_i;
      at_i = pass.inverts_diagonal ? both * d_j : d_i;
      at_j = pass.inverts_diagonal ? both * d_i : d_j;
    }
    const auto part = [&](int sign) {
      return gate_of(sign != 0 ? c : 1, static_cast<double>(sign) * amplitude, sign, pass.rotates);
    };
    const Gate<double> first = part(pass.before);
    const Gate<Scalar> scaled{first.ii * at_i, first.ij * at_i, first.ji * at_j, first.jj * at_j};
    if (pass.after == 0) return scaled;
    const Gate<double> last = part(pass.after);
    return {multiply_add(last.ij, scaled.ji, last.ii * scaled.ii),
            multiply_add(last.ij, scaled.jj, last.ii * scaled.ij),
            multiply_add(last.ji, scaled.ii, last.jj * scaled.ji),
            multiply_add(last.ji, scaled.ij, last.jj * scaled.jj)};
  }

  template <bool kSingle, class Team>
  DQMC_KERNEL void apply_gates(const Team& team, const Tile<Team>& tile, GatePass pass,
                               int first_gate) const {
    const Bond* bonds = settled(op.l_bonds + pass.begin);
    const Mixing* mixings = settled(op.mixing + (first_gate + pass.begin));
    const Scalar* zep =
        stages.has_phases ? op.zep_of(tile.matrix(), slice + pass.slice) + (first_gate + pass.begin)
                          : nullptr;
    const Scalar* diagonal = kSingle || pass.layer < 0 ? nullptr : diagonal_of(tile.matrix(), pass);
    const double sign = kSingle ? pass.before : 1;
    constexpr int kLanes = Tile<Team>::kPacks > 8 ? 8 : Tile<Team>::kPacks;
    team.template each<kLanes>(pass.count, [&](int member, int pack) {
      const Bond bond = bonds[member];
      const Mixing mixing = mixings[member];
      const double s = sign * mixing.s;
      const Scalar amplitude = stages.has_phases ? s * on_side(zep[member]) : from_real<Scalar>(s);
      auto* at_i = &tile.at(bond.i, pack);
      auto* at_j = &tile.at(bond.j, pack);
      if constexpr (kSingle) {
        const auto gate = gate_of(mixing.c, amplitude, pass.before, pass.rotates);
        for (int k = 0; k < Tile<Team>::kPacks; k += kLanes) mix_packs(gate, at_i + k, at_j + k);
      } else {
        const auto gate = merged_gate(pass, mixing.c, amplitude, diagonal, bond);
        for (int k = 0; k < Tile<Team>::kPacks; k += kLanes) mix_packs(gate, at_i + k, at_j + k);
      }
    });
  }
};

// The widest that fits a team's scratch is the fastest.
template <class Scalar>
using ApplyToDoubleTile = ApplyStages<Scalar, 256>;
template <class Scalar>
using ApplyToWideTile = ApplyStages<Scalar, 128>;
template <class Scalar>
using ApplyToHalfTile = ApplyStages<Scalar, 64>;
template <class Scalar>
using ApplyToThinTile = ApplyStages<Scalar, 16>;

}  // namespace dqmc
