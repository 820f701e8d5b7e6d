#pragma once

#include <memory>

#include "core/measure/walker_values.hpp"
#include "core/run/run_state.hpp"

namespace dqmc {

// A record of no sweeps, with each `auto` resolved for this back end. InputError if it can't fit.
RunRecord plan_run(const Backend& backend, const Config& requested);

// Advances a record's walkers. The field lives on the device; the rest of the state is the
// record's.
class Simulation {
 public:
  Simulation(Backend& backend, RunRecord& record);
  virtual ~Simulation() = default;

  // The updates, the global moves and, when one is due, a measurement. Returns the fraction of
  // updates accepted. After a SolveError the state is as it was before the call.
  double sweep();
  // Brings the record's field and device up to date.
  void store();
  Profile& profile() { return profile_; }

 protected:
  struct Turn {
    RandomStream random;
    bool warming;
    bool measuring;
  };
  // Statistics that the sampler keeps on the host, by name and walker.
  using Statistics = std::vector<std::pair<const char*, std::function<double(int)>>>;

  // Puts values_ and the statistics into the bins.
  void add_to_bins(const Statistics& statistics);

  Backend& backend_;
  RunRecord& record_;
  Profile profile_;
  ObservableSet observables_;
  WalkerValues values_;

 private:
  virtual double advance(Turn turn) = 0;
  virtual void store_field() = 0;
};

std::unique_ptr<Simulation> make_simulation(Backend& backend, RunRecord& record);
std::unique_ptr<Simulation> make_gauge_simulation(Backend& backend, RunRecord& record);
std::unique_ptr<Simulation> make_hubbard_simulation(Backend& backend, RunRecord& record);

}  // namespace dqmc
