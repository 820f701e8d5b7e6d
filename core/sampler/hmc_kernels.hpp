#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// Fourier acceleration without a transform. The free action's kernel κ(2 − 2cos ω) + m² is
// |1 − decay e^{iω}|² / gain², so its inverse is A Aᵀ, where A is the cyclic recurrence
// y_l = decay · y_{l−1} + gain · x_l and Aᵀ the same run backwards.
struct TimeFilter {
  double decay;
  double gain;
  double closure;  // 1/(1 − decay^ltrot)
};

// out += factor · walker_factor · A in, or Aᵀ in. One element for each walker and component.
struct AddFiltered {
  TimeFilter filter;
  bool transposed;
  int ltrot;
  int components;
  double factor;
  const double* walker_factor;
  const double* in;
  double* out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / components;
    const Index first =
        (walker * ltrot + (transposed ? ltrot - 1 : 0)) * components + k % components;
    const Index stride = transposed ? -components : components;
    const double scale = factor * walker_factor[walker] * filter.gain;
    double y = 0;
    for (int l = 0; l < ltrot; ++l) y = filter.decay * y + in[first + l * stride];
    y *= filter.closure;
    for (int l = 0; l < ltrot; ++l) {
      y = filter.decay * y + in[first + l * stride];
      out[first + l * stride] += scale * y;
    }
  }
};

}  // namespace dqmc
