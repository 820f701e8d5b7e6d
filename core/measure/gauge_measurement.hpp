#pragma once

#include "core/measure/walker_values.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// Adds the observables of the gauge model's fermions to each walker's values, slice by slice.
class GaugeMeasurement {
 public:
  GaugeMeasurement(Backend& backend, const Config& config, const SliceOperator<Complex>& op,
                   WalkerValues& values);

  // `segments` is the number of sampled views in the pass.
  void add(const GreenView<Complex>& view, int segments);

 private:
  Output output(const std::string& name, Index skipped = 0) {
    return values_.output(name, skipped);
  }
  void add_equal_time(const GreenView<Complex>& view, double weight);
  void add_displaced(const GreenView<Complex>& view);

  Backend& backend_;
  const Config& config_;
  WalkerValues& values_;
  SliceOperator<Complex> op_;
  Grid grid_;
  Buffer<int> sublattice_;
  Buffer<Step> along_x_;
  Buffer<Complex> green_at_zero_;
};

}  // namespace dqmc
