// A team's Square is a small matrix that it keeps as close as it can while it eliminates one pivot
// after another: in a GPU's registers, or on a CPU's stack. It offers
//
//   Square(scratch)                   with square_scratch_bytes() of the team's scratch
//   fill(size, f), drain(size, f)     element (i, j) = f(i, j), and f(i, j, element)
//   each_step(size, f)                f(step) for step.index = 0 … size − 1
//   publish(step)                     shares the step's row and column; the team must then sync
//   pivot(step)
//   eliminate(step, clear, c, r)      element (i, j) −= c(i, column[i]) · r(j, row[j])
#pragma once

#include <cstdint>

#include "core/base/scalar.hpp"

namespace dqmc {

// What an elimination sets to zero first.
enum class Clear : std::uint8_t { kNothing, kRow, kRowAndColumn };

constexpr int kLargestSquare = 64;
constexpr int kSquareLanes = 256;

template <class Scalar>
DQMC_HOST_DEVICE constexpr Index square_scratch_bytes() {
  return Index{4} * kLargestSquare * sizeof(Scalar);
}

}  // namespace dqmc
