// Kernels on plain arrays, one stretch of `length` for each walker or system.
#pragma once

#include "core/base/random.hpp"

namespace dqmc {

// value = minuend − value
struct SubtractFrom {
  const Complex* minuend;
  Complex* value;

  DQMC_KERNEL void operator()(Index k) const { value[k] = minuend[k] - value[k]; }
};

// One element for each pair of numbers.
struct DrawNormal {
  RandomStream random;
  Purpose purpose;
  Index length;
  double width;
  double* out;

  [[nodiscard]] DQMC_HOST_DEVICE Index pairs() const { return ceil_div(length, 2); }

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / pairs();
    const Index first = 2 * (k % pairs());
    const RandomPair pair = random.normal(purpose, walker, first / 2);
    out[walker * length + first] = width * pair.first;
    if (first + 1 < length) out[walker * length + first + 1] = width * pair.second;
  }
};

struct CopyAccepted {
  Index length;
  const int* accepted;
  const double* proposal;
  double* field;

  DQMC_KERNEL void operator()(Index k) const {
    if (accepted[k / length] != 0) field[k] = proposal[k];
  }
};

// One team for each product.
struct DotProducts {
  Index length;
  const double* a;
  const double* b;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    double sum = 0;
    team.each(length, [&](Index k) { sum += a[item * length + k] * b[item * length + k]; });
    sum = team.sum(sum);
    if (team.leads()) out[item] = sum;
  }
};

// Adds up the walkers of each group, in walker order. Walker w belongs to group w mod groups.
struct SumWalkerGroups {
  Index length;
  Index walkers;
  Index groups;
  const double* values;
  double* sums;

  DQMC_KERNEL void operator()(Index k) const {
    double sum = 0;
    for (Index w = k / length; w < walkers; w += groups) sum += values[w * length + k % length];
    sums[k] = sum;
  }
};

}  // namespace dqmc
