// A discrete field has the value ±1 or ±2 for each vertex and slice.
#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

constexpr int kMostValues = 4;

// Tables are indexed by the values −2, −1, 1 and 2 in turn.
DQMC_HOST_DEVICE int state_of(int value) { return value > 0 ? value + 1 : value + 2; }
DQMC_HOST_DEVICE int value_of_state(int state) { return state > 1 ? state - 1 : state - 2; }

// η of the four-valued field, ±√(6 ∓ 2√6), which stands for a Gaussian with a variance of 2.
DQMC_HOST_DEVICE double node_of(int value) {
  const double size = value % 2 == 0 ? 3.301360247771569 : 1.049295246550581;
  return value > 0 ? size : -size;
}

// γ of the four-valued field, 1 ∓ √6/3. They add up to 4.
DQMC_HOST_DEVICE double node_weight(int state) {
  constexpr double kSpread = 0.81649658092772603273;
  return state == 1 || state == 2 ? 1 + kSpread : 1 - kSpread;
}

}  // namespace dqmc
