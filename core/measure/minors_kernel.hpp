#pragma once

#include "core/backend/small_determinant.hpp"
#include "core/measure/exact/exact_kernels.hpp"

namespace dqmc {

constexpr int kMostModesForMinors = 6;

struct RegionMode {
  int block;  // G joins only the modes of one
  int sector;
  int place;  // in that sector's matrix
};

// Of the same number of a region's modes.
struct Minor {
  int size;
  int rows[kMostModesForMinors];
  int columns[kMostModesForMinors];
};

// Of 1 − 2G, each up to a fixed sign. One element for each walker and minor.
template <class Scalar>
struct AddMinors {
  GreenView<Scalar> view;
  int side;
  int matrices;
  int phased_sectors;
  const Sector* sectors;
  const RegionMode* modes;
  Index count;
  const Minor* minors;
  Output out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / count;
    const Minor& minor = minors[k % count];
    Scalar square[kMostModesForMinors][kMostModesForMinors];
    for (int i = 0; i < minor.size; ++i) {
      for (int j = 0; j < minor.size; ++j)
        square[i][j] = element(walker, modes[minor.rows[i]], modes[minor.columns[j]]);
    }
    out.add(walker, k % count,
            view.weight * phase_of_weight(view, sectors, phased_sectors, matrices, walker) *
                small_determinant(square, minor.size));
  }

 private:
  [[nodiscard]] DQMC_KERNEL Scalar element(Index walker, RegionMode row, RegionMode column) const {
    if (row.block != column.block) return {};
    const Sector sector = sectors[row.sector];
    const Index place = sector.swaps_holes() ? Index{row.place} * side + column.place
                                             : Index{column.place} * side + row.place;
    const Scalar value =
        from_real<Scalar>(row.place == column.place ? 1 : 0) -
        2.0 * view.equal_time[(walker * matrices + sector.matrix) * side * side + place];
    return sector.is_conjugated() ? conj(value) : value;
  }
};

}  // namespace dqmc
