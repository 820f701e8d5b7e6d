#pragma once

#include "core/measure/counting/density_matrix.hpp"
#include "core/measure/measurement.hpp"

namespace dqmc {

// Reads density matrices and weights from the views of some walkers.
class DensityReader {
 public:
  explicit DensityReader(const Walkers& walkers)
      : backend_(walkers.setting().backend),
        fermions_(walkers.fermions()),
        sectors_(backend_, fermions_.sectors),
        factors_(backend_, walkers.count()) {}

  template <class Scalar, class Value>
  void gather(const GreenView<Scalar>& view, const ComputedMode* modes, Matrices<Value> out,
              const double* scales = nullptr) {
    backend_.for_elements(Index{out.count} * out.rows * out.rows,
                          GatherDensity<Scalar, Value>{view.equal_time, fermions_.modes(),
                                                       fermions_.matrices(), modes, scales, out});
  }

  // Of each walker; valid until the next call.
  template <class Scalar>
  const Complex* factors(const GreenView<Scalar>& view) {
    backend_.for_elements(
        factors_.size(),
        SampleFactor<Scalar>{view, sectors_.data(),
                             fermions_.has_phase ? static_cast<int>(sectors_.size()) : 0,
                             fermions_.matrices(), factors_.data()});
    return factors_.data();
  }

 private:
  Backend& backend_;
  const Fermions& fermions_;
  Buffer<Sector> sectors_;
  Buffer<Complex> factors_;
};

// A plan that reads the exact G, which only the first of the ranks that split τ has.
inline MeasurementPlan where_green_is(MeasurementPlan plan) {
  return [plan = std::move(plan)](Walkers& walkers, WalkerValues& values) {
    return walkers.setting().ranks.along_time.leads() ? plan(walkers, values)
                                                      : std::make_unique<Measurement>();
  };
}

}  // namespace dqmc
