#pragma once

#include "core/fermion/fermions.hpp"
#include "core/field/continuous_field.hpp"

namespace dqmc {

// The bonds and sites at which windings are tried; if empty, all.
struct MovingParts {
  std::vector<int> bonds;
  std::vector<int> sites;
};

struct GaugeParameters {
  double t;
  double j;
  double k;
  bool compact;
  MovingParts moving;
};

// One angle on each bond and slice, which is the phase of that hopping.
ContinuousField gauge_field(const Fermions& fermions, const GaugeParameters& parameters,
                            bool has_exact_forces);

}  // namespace dqmc
