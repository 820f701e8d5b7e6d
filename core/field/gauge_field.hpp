#pragma once

#include "core/fermion/fermions.hpp"
#include "core/field/continuous_field.hpp"

namespace dqmc {

struct GaugeParameters {
  double t;
  double j;
  double k;
  bool compact;
};

// One angle on each bond and slice, which is the phase of that hopping.
ContinuousField gauge_field(const Fermions& fermions, GaugeParameters parameters,
                            bool has_exact_forces);

}  // namespace dqmc
