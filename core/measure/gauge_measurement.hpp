#pragma once

#include "core/measure/walker_values.hpp"
#include "core/model/u1_gauge.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// Measures the gauge model's observables for every walker, on the device.
class GaugeMeasurement {
 public:
  GaugeMeasurement(Backend& backend, const Config& config, WalkerValues& values, U1Gauge& model,
                   GreenFunctions<Complex>& green);

  // Replaces the values. The sign and the sampler's own statistics are left 0.
  GreenFunctions<Complex>::Reports measure(const double* field);

 private:
  Output output(const char* name) { return values_.output(name); }
  void measure_gauge_field(const double* field);
  void measure_equal_time(const GreenView<Complex>& view);
  void measure_displaced(const GreenView<Complex>& view);

  Backend& backend_;
  const Config& config_;
  WalkerValues& values_;
  U1Gauge& model_;
  GreenFunctions<Complex>& green_;
  Index walkers_;
  Grid grid_;
  Buffer<int> sublattice_;
  Buffer<Step> along_x_;
  Buffer<int> plaquette_at_;
  Buffer<Complex> roots_x_;
  Buffer<Complex> roots_y_;
  Buffer<Complex> flux_q_;
};

}  // namespace dqmc
