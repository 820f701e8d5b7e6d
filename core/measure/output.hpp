#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// Where an observable lies in every walker's row of values, or nowhere if it is not measured.
struct Output {
  double* first = nullptr;
  Index stride = 0;

  [[nodiscard]] DQMC_HOST_DEVICE bool wanted() const { return first != nullptr; }
  DQMC_HOST_DEVICE void add(Index walker, Index element, double value) const {
    if (wanted()) first[walker * stride + element] += value;
  }
};

}  // namespace dqmc
