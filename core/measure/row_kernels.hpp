// What is done to the walkers' rows besides contractions.
#pragma once

#include "core/measure/output.hpp"

namespace dqmc {

// A weight of 0 stands for a singular matrix, whose row may hold anything.
struct WeighRows {
  Index length;
  const double* weights;
  double* rows;

  DQMC_KERNEL void operator()(Index k) const {
    const double weight = weights[k / length];
    rows[k] = weight > 0 ? weight * rows[k] : 0;
  }
};

// Hands the rows of each walker's replicas to its own row. One element for each of their numbers.
struct CollectRows {
  Index length;  // of a walker's together
  const double* rows;
  Output out;

  DQMC_KERNEL void operator()(Index k) const { out.add(k / length, k % length, rows[k]); }
};

// Adds `factor` times what each scalar of each walker has gained since the last call. One element
// for each of those.
struct AddDrift {
  Index scalars;
  const Output* sources;
  double factor;
  double* before;
  Output drift;

  DQMC_KERNEL void operator()(Index k) const {
    const Output source = sources[k % scalars];
    const double now = source.first[k / scalars * source.stride];
    drift.add(k / scalars, k % scalars, factor * (now - before[k]));
    before[k] = now;
  }
};

}  // namespace dqmc
