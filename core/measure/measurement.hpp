#pragma once

#include "core/measure/walker_values.hpp"
#include "core/sampler/walkers.hpp"

namespace dqmc {

// Adds to each walker's values. If τ is split, the ranks' values add up to them.
class Measurement {
 public:
  virtual ~Measurement() = default;

  // Before a sweep that is measured, and again if that is repeated.
  virtual void begin(const Sweep& /*sweep*/) {}
  // On each view of a pass through τ, if the estimator is exact.
  virtual void observe(const AnyGreenView& /*view*/) {}
  // Once, after the sweep's updates. It is collective, and may throw SolveError.
  virtual void add(RandomStream /*random*/) {}
};

// It makes a measurement for some walkers.
using MeasurementPlan = std::function<std::unique_ptr<Measurement>(Walkers&, WalkerValues&)>;

}  // namespace dqmc
