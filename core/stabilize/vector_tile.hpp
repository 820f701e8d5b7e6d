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
    each_part<true>(team, all_.in, all_.order_in,
                    [&](auto& own, const auto& in_matrix) { team.fetch(own, in_matrix); });
  }
  DQMC_KERNEL void store(const Team& team) const {
    each_part<false>(team, all_.out, all_.order_out,
                     [](const auto& own, auto& in_matrix) { in_matrix = own; });
  }

 private:
  // Calls body(here, in the matrix) with numbers or whole packs. Neighbouring lanes take neighbours
  // in both.
  template <bool kFillsUp, class Body>
  DQMC_KERNEL void each_part(const Team& team, const Matrices<Scalar>& matrices, const int* order,
                             const Body& body) const {
    const bool takes_rows = all_.side == Side::kRight;
    const int last = all_.vectors() - first_ - 1;
    const int pitch = matrices.pitch;
    Scalar* corner = settled(&matrices(matrix_, takes_rows ? first_ : 0, takes_rows ? 0 : first_));
    const auto mode_at = [&](int place) { return order != nullptr ? order[place] : place; };
    const bool is_full = last + 1 >= Shape::kVectors;
    if (takes_rows && is_full && pitch * sizeof(Scalar) % alignof(Pack) == 0 &&
        reinterpret_cast<std::uintptr_t>(corner) % alignof(Pack) == 0) {
      team.template each<kPacks>(all_.modes(), [&](int place, int pack) {
        body(at(mode_at(place), pack),
             reinterpret_cast<Pack*>(corner + Index{place} * pitch)[pack]);
      });
    } else if (takes_rows || !is_full) {
      const auto visit = [&](int place, int vector) {
        const Index own = vector > last ? last : vector;
        if (kFillsUp || vector <= last)
          body(at(mode_at(place), vector / kWidth).values[vector % kWidth],
               corner[takes_rows ? Index{place} * pitch + own : own * pitch + place]);
      };
      if (takes_rows) return team.template each<Shape::kVectors>(all_.modes(), visit);
      team.each(Shape::kVectors, all_.modes(),
                [&](int vector, int place) { visit(place, vector); });
    } else {
      team.template each<kWidth>(all_.modes(), [&](int place, int within) {
        Pack* row = &at(mode_at(place), 0);
        Scalar* column = settled(corner + (within * pitch + place));
        DQMC_UNROLL
        for (int pack = 0; pack < kPacks; ++pack, column += Index{kWidth} * pitch)
          body(row[pack].values[within], *column);
      });
    }
  }

  const TiledMatrices<Scalar>& all_;
  char* memory_;
  int matrix_;
  int first_;
};

}  // namespace dqmc
