// A few columns or rows of a matrix, side by side in a team's scratch, so that all that belongs to
// one mode is contiguous whatever the lattice.
#pragma once

#include "core/backend/backend.hpp"
#include "core/stabilize/insertion.hpp"

namespace dqmc {

// What a product acts on: the columns, or on the right the rows. The two may be the same.
template <class Scalar>
struct TiledMatrices {
  Side side;
  Matrices<Scalar> in;
  Matrices<Scalar> out;
  // The mode at each place of a vector, on the way in and out; null for the modes' own order.
  const int* order_in = nullptr;
  const int* order_out = nullptr;

  [[nodiscard]] DQMC_HOST_DEVICE int modes() const {
    return side == Side::kRight ? in.columns : in.rows;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int vectors() const {
    return side == Side::kRight ? in.rows : in.columns;
  }
};

template <class Scalar, int kRowBytes>
struct TileShape {
  static constexpr int kVectors = kRowBytes / sizeof(Scalar);
  // The padding keeps consecutive modes in different banks.
  static constexpr int kPitchBytes = kRowBytes > 16 ? kRowBytes + 16 : kRowBytes;

  static DQMC_HOST_DEVICE int tiles_of_matrix(const TiledMatrices<Scalar>& all) {
    return (all.vectors() + kVectors - 1) / kVectors;
  }
  // One team for each tile.
  static TeamLaunch launch(const TiledMatrices<Scalar>& all, Index lanes) {
    return {Index{all.in.count} * tiles_of_matrix(all), lanes, Index{all.modes()} * kPitchBytes};
  }
};

template <class Scalar, int kRowBytes, class Team>
class VectorTile {
 public:
  using Shape = TileShape<Scalar, kRowBytes>;
  static constexpr int kPacks = kRowBytes > Team::kPackBytes ? kRowBytes / Team::kPackBytes : 1;
  static constexpr int kWidth = Shape::kVectors / kPacks;
  struct alignas(16) Pack {
    Scalar values[kWidth];
  };

  // A GPU divides 32 bits far faster than 64.
  DQMC_KERNEL VectorTile(const TiledMatrices<Scalar>& all, Index item, void* scratch)
      : all_(all),
        memory_(static_cast<char*>(scratch)),
        matrix_(static_cast<int>(static_cast<unsigned>(item) / Shape::tiles_of_matrix(all))),
        first_((static_cast<int>(item) - matrix_ * Shape::tiles_of_matrix(all)) * Shape::kVectors) {
  }

  [[nodiscard]] DQMC_KERNEL int matrix() const { return matrix_; }
  [[nodiscard]] DQMC_KERNEL Pack& at(int mode, int pack) const {
    return reinterpret_cast<Pack*>(memory_ + mode * Shape::kPitchBytes)[pack];
  }
  // A number for each mode, in the padding.
  [[nodiscard]] DQMC_KERNEL Scalar& spare(int mode) const {
    static_assert(Shape::kPitchBytes > kRowBytes);
    return at(mode, kPacks).values[0];
  }

  // The team must await its fetches and sync. Past the edge, the last vector stands in.
  DQMC_KERNEL void fetch(const Team& team) const {
    each_element<true>(team, all_.in, all_.order_in,
                       [&](Scalar& own, const Scalar& in_matrix) { team.fetch(own, in_matrix); });
  }
  DQMC_KERNEL void store(const Team& team) const {
    each_element<false>(team, all_.out, all_.order_out,
                        [](const Scalar& own, Scalar& in_matrix) { in_matrix = own; });
  }

 private:
  // Neighbouring lanes take neighbouring elements, both here and in the matrix.
  template <bool kFillsUp, class Body>
  DQMC_KERNEL void each_element(const Team& team, const Matrices<Scalar>& matrices,
                                const int* order, const Body& body) const {
    const int last = all_.vectors() - first_ - 1;
    const auto row_of = [&](int place) {
      return reinterpret_cast<Scalar*>(&at(order != nullptr ? order[place] : place, 0));
    };
    const auto visit = [&](Scalar* row, Scalar* first, int stride, int vector) {
      if (kFillsUp || vector <= last)
        body(row[vector], first[(kFillsUp && vector > last ? last : vector) * stride]);
    };
    if (all_.side == Side::kRight) {
      Scalar* corner = settled(&matrices(matrix_, first_, 0));
      team.template each<Shape::kVectors>(all_.modes(), [&](int place, int vector) {
        visit(row_of(place), corner + Index{place} * matrices.pitch, 1, vector);
      });
      return;
    }
    Scalar* corner = settled(&matrices(matrix_, 0, first_));
    team.template each<kWidth>(all_.modes(), [&](int place, int within) {
      Scalar* row = row_of(place);
      DQMC_UNROLL
      for (int pack = 0; pack < kPacks; ++pack)
        visit(row, corner + place, matrices.pitch, pack * kWidth + within);
    });
  }

  const TiledMatrices<Scalar>& all_;
  char* memory_;
  int matrix_;
  int first_;
};

}  // namespace dqmc
