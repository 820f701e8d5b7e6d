#pragma once

#include "core/measure/gauge_measurement.hpp"
#include "core/run/run_state.hpp"

namespace dqmc {

// A record of no sweeps, with each `auto` resolved for this back end. InputError if it can't fit.
RunRecord plan_run(const Backend& backend, const Config& requested);

// Advances a record's walkers. The field lives on the device; the rest of the state is the
// record's.
class Simulation {
 public:
  Simulation(Backend& backend, RunRecord& record);

  // A trajectory, the global moves and, when one is due, a measurement. Returns the fraction of
  // trajectories accepted. After a SolveError the state is as it was before the call.
  double sweep();
  // Brings the record's field and device up to date.
  void store();
  Profile& profile() { return profile_; }

 private:
  void measure(const std::vector<Trajectory>& trajectories);

  Backend& backend_;
  RunRecord& record_;
  Profile profile_;
  ObservableSet observables_;
  U1Gauge model_;
  GreenFunctions<Complex> green_;
  Hmc hmc_;
  GlobalMoves moves_;
  GaugeMeasurement measurement_;
  Buffer<double> field_;
};

}  // namespace dqmc
