#pragma once

#include "core/measure/counting/total_kernels.hpp"

namespace dqmc {

// What the samples of a sum of bosons are added to.
struct BosonOutputs {
  static constexpr int kMostMeans = 2;

  Output means[kMostMeans];
  double scales[kMostMeans]{};
  Output moments;
  Output phases;
  int angle_count = 0;
  const double* angles = nullptr;
  Output probabilities;
  double lowest = 0;  // of the evenly spaced values
  double spacing = 1;
};

// One element for each walker.
struct AddBosonSamples {
  int ltrot;
  int first;  // of the slices that are measured
  int count;
  const double* sums;      // on each slice
  const Complex* factors;  // null for 1
  BosonOutputs out;

  DQMC_KERNEL void operator()(Index walker) const {
    const double weight = (factors != nullptr ? factors[walker].re : 1) / count;
    const double* own = sums + walker * ltrot + first;
    double moments[kMoments]{};
    for (int l = 0; l < count; ++l) {
      double power = 1;
      for (double& moment : moments) moment += power *= own[l];
      for (int a = 0; a < out.angle_count; ++a)
        out.phases.add(walker, a, weight * cos(out.angles[a] * own[l]));
      if (out.probabilities.wanted())
        out.probabilities.add(walker, llround((own[l] - out.lowest) / out.spacing), weight);
    }
    for (int n = 0; n < kMoments; ++n) out.moments.add(walker, n, weight * moments[n]);
    for (int k = 0; k < BosonOutputs::kMostMeans; ++k)
      out.means[k].add(walker, 0, weight * out.scales[k] * moments[0]);
  }
};

}  // namespace dqmc
