#pragma once

#include <optional>

#include "core/measure/gauge_measurement.hpp"
#include "core/measure/hubbard_measurement.hpp"
#include "core/model/hmc_model.hpp"

namespace dqmc {

// The work of order ndim³ beside HMC: determinants and exact measurements. It needs all of τ, so
// where that is split it has an operator of its own.
class ExactFermions {
 public:
  ExactFermions(Backend& backend, Profile& profile, HmcModel& model, const Config& config,
                WalkerValues& values);

  // Minus the logarithm of each walker's fermion weight.
  std::vector<double> action(const double* whole_field);
  // Adds to the values.
  GreenFunctions<Complex>::Reports measure(const double* whole_field);

 private:
  const Config& config_;
  std::unique_ptr<HmcModel> unsplit_;
  HmcModel& model_;
  GreenFunctions<Complex> green_;
  std::optional<GaugeMeasurement> gauge_;
  std::optional<HubbardMeasurement<Complex>> hubbard_;
};

}  // namespace dqmc
