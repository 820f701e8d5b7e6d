#pragma once

#include "core/measure/observables.hpp"
#include "core/measure/output.hpp"
#include "core/model/u1_gauge.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// Measures the gauge model's observables for every walker, on the device.
class GaugeMeasurement {
 public:
  GaugeMeasurement(Backend& backend, const Config& config, const ObservableSet& observables,
                   U1Gauge& model, GreenFunctions<Complex>& green, int groups);

  GreenFunctions<Complex>::Pass measure(const double* field);
  // The last measurement, summed over the walkers w with the same w mod groups, as
  // [groups, measured_length]. The sign and the sampler's own statistics are left 0.
  std::vector<double> group_sums();

 private:
  Output output(std::string_view name);
  void measure_gauge_field(const double* field);
  void measure_equal_time(const GreenView<Complex>& view);
  void measure_displaced(const GreenView<Complex>& view);

  Backend& backend_;
  const Config& config_;
  const ObservableSet& observables_;
  U1Gauge& model_;
  GreenFunctions<Complex>& green_;
  Index walkers_;
  Translations translations_;  // of no cells if the lattice has none
  Buffer<int> sublattice_;
  Buffer<Step> along_x_;
  Buffer<int> plaquette_at_;
  Buffer<Complex> roots_x_;
  Buffer<Complex> roots_y_;
  Buffer<Complex> flux_q_;
  Buffer<double> values_;
  Buffer<double> sums_;
};

}  // namespace dqmc
