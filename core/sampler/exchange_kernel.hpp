#pragma once

#include <cstddef>

#include "core/base/scalar.hpp"

namespace dqmc {

// One element for each byte of a field.
struct SwapChosen {
  Index length;  // of a walker's
  const int* chosen;
  std::byte* first;
  std::byte* second;

  DQMC_KERNEL void operator()(Index k) const {
    if (chosen[k / length] == 0) return;
    const std::byte kept = first[k];
    first[k] = second[k];
    second[k] = kept;
  }
};

}  // namespace dqmc
