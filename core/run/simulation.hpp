#pragma once

#include "core/measure/point_average.hpp"
#include "core/results/density_shift.hpp"
#include "core/run/chains.hpp"

namespace dqmc {

// Members must keep their order where they talk to other ranks, so on several they take turns.
inline std::unique_ptr<Ensemble> ensemble_on(Backend& backend, const Communicator& ranks) {
  return ranks.size() > 1 ? std::make_unique<Ensemble>() : backend.make_ensemble();
}

// How much of a device one batch of a planned run's walkers fills.
inline double device_share(const Backend& backend, const Config& config) {
  return 1.0 * config.run.walkers.value_or(1) * config.most_replicas() /
         config.model.sampler->saturating_walkers(backend, config.time_ranks);
}

// Advances this rank's share of a record's walkers. The field lives on the device; the rest of the
// state is the record's. Every call is collective.
class Simulation {
 public:
  Simulation(Backend& backend, RunRecord& record, const Ranks& ranks = {});

  // The model's updates and, when one is due, a measurement. Returns the fraction of updates
  // accepted. After a SolveError the state is as it was before the call. `swaps` has further
  // columns for the statistics, of all walkers.
  double sweep(const Outcomes& swaps = Outcomes(0));
  [[nodiscard]] Sweep next_sweep() const { return sweep_number(record_.state.sweeps_done); }
  Walkers& walkers() { return chains_.front().walkers(); }
  RunRecord& record() { return record_; }
  // In place of the sweeps up to the next measurement: measures the field that they would end in.
  // The leading rank has its values.
  void measure(const StoredField::Values& values);
  // Of all walkers, on the leading rank.
  StoredField::Values field() { return walkers().values(); }
  // What each of those counts for.
  std::vector<SampleWeight> sample_weights() {
    return ranks_.across_walkers.gather(walkers().sample_weights(next_sweep()));
  }
  // Brings the record's field, counts and device up to date.
  void store();
  // Goes back to tuning, for a warm-up of this length. What has been measured is dropped.
  void resume_warmup(Index warmup);
  Profile& profile() { return profile_; }

 private:
  [[nodiscard]] Sweep sweep_number(Index number) const;
  [[nodiscard]] RandomStream random_of_chains(RandomStream random, std::size_t number) const;
  void set_mu(double mu);
  void settle();
  // The companions' rows are added to the walkers' own, and their wrap errors to the outcomes.
  Outcomes advance_chains(const Sweep& sweep, Measuring what);
  // Returns the outcomes of all walkers.
  Outcomes advance(const Sweep& sweep, Measuring what);
  [[nodiscard]] Measuring measuring_in(Index sweep) const;
  [[nodiscard]] bool watches(Index sweep) const;
  void count(const Outcomes& outcomes);
  // Takes the rows and the statistics into the bins, or in warm-up to what is tuned and watched.
  void keep_measurement(const Sweep& sweep, const Outcomes& outcomes, Measuring what);
  void keep_snapshots();
  void tune_density(const std::vector<double>& samples);
  // Of the record's observables, in each group of walkers; empty but on the leading rank.
  std::span<double> group_sums(const std::vector<double>& samples);
  void probe_density(std::span<const double> sums);
  [[nodiscard]] bool averages_spins() const {
    return record_.state.of<Steering>().averages_spins != 0;
  }
  void apply_symmetries(std::span<double> sums, std::span<double> scalars);
  void add_to_bins(const std::vector<double>& samples, std::span<double> sums);

  Backend& backend_;
  RunRecord& record_;
  Model model_;
  Ranks ranks_;
  Range own_walkers_;
  Profile profile_;
  std::deque<Chains> chains_;  // the model's, and then its companions'
  Chains& main_ = chains_.front();
  std::unique_ptr<Ensemble> ensemble_;
  double share_;

  ObservableSet scalars_;
  std::vector<Index> scalar_offsets_;
  // Where the record's observables lie among those measured, which a later program has more of.
  std::vector<Index> kept_;
  ObservableSet scalars_of_record_;
  std::vector<Index> kept_scalars_;
  bool keeps_all_;
  std::vector<double> kept_sums_;
  ObservableSet summary_;
  std::vector<Index> watched_;                // among the record's observables
  std::optional<DensityShift> shift_;         // made when the warm-up is over
  std::vector<PointAverage> point_averages_;  // then too: of the sums, and of the scalars
};

}  // namespace dqmc
