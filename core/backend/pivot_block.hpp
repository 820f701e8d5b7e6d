// A team's PivotBlock<Scalar, kLanes, kElimination> is a small matrix that it keeps as close as it
// can while it eliminates one pivot after another: in a GPU's registers, or on a CPU's stack. It
// offers
//
//   PivotBlock(scratch)                   with block_scratch_bytes() of the team's scratch
//   fill(size, f)                     element (i, j) = f(i, j)
//   take_from_one()                   turns it into 1 minus itself
//   drain(begin, end, f)              f(i, j, element), for i and j in that range
//   each_step(size, f)                f(step) for step.index = 0 … size − 1
//   publish(step)                     shares the step's row and column; the team must then sync
//   pivot(step)
//   eliminate(step, gain)             subtracts gain · column · row
//
// A ChoiceBlock<Scalar, kElimination> is for steps that depend on nothing but their pivots. It
// takes choice_scratch_bytes() and kChoiceLanes, and has the first four of those. In place of the
// rest,
//
//   eliminate_chosen(blocks, size, f) does the steps for which f(index, pivots, gains) is true, in
//                                     all of the blocks, and returns a bit for each of those steps
//   eliminate_pairs(block, size, f)   does all steps in twos, with f(pair, square, gains), where
//                                     `square` has the four elements between them, by columns
//
// where f only sets the gains, since not all lanes call it.
#pragma once

#include <cstdint>

#include "core/base/scalar.hpp"

namespace dqmc {

// With the gain 1/pivot, the last two invert the matrix, and its triangular factor, in place.
enum class Elimination : std::uint8_t {
  kRankOne,     // 1 is taken off the row at the pivot
  kInverse,     // the row and the column are cleared first
  kTriangular,  // the row is cleared first, and only later columns change
};

// What stands for the pivot in the column, and in the row.
template <Elimination kElimination, class Scalar>
DQMC_HOST_DEVICE Scalar pivot_in_column(Scalar pivot) {
  if (kElimination == Elimination::kRankOne) return pivot;
  return from_real<Scalar>(kElimination == Elimination::kInverse ? -1 : 1);
}
template <Elimination kElimination, class Scalar>
DQMC_HOST_DEVICE Scalar pivot_in_row(Scalar pivot) {
  if (kElimination == Elimination::kRankOne) return pivot - from_real<Scalar>(1);
  return from_real<Scalar>(kElimination == Elimination::kInverse ? 1 : 0);
}

constexpr int kLargestBlock = 64;
// Fewer lanes share less, but hold four times as much each.
constexpr int kManyBlockLanes = 256;
constexpr int kFewBlockLanes = 64;

// A row, a column and a pivot, for odd and for even steps.
constexpr int kSharedForStep = 2 * kLargestBlock + 2;
template <class Scalar>
DQMC_HOST_DEVICE constexpr Index block_scratch_bytes() {
  return Index{2} * kSharedForStep * sizeof(Scalar);
}

template <class Scalar>
constexpr int kChoiceLanes = kIsComplex<Scalar> ? 256 : 128;
// So many steps are applied together. Their rows and weights are shared, for odd and even panels.
constexpr int kChoicePanel = 8;
constexpr int kSharedForPanel = kChoicePanel * (kLargestBlock + kChoicePanel) + 2;
template <class Scalar>
DQMC_HOST_DEVICE constexpr Index choice_scratch_bytes() {
  return Index{2} * kSharedForPanel * sizeof(Scalar);
}

}  // namespace dqmc
