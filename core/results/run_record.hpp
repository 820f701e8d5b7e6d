#pragma once

#include <string>
#include <vector>

#include "core/config/config.hpp"
#include "core/field/stored_field.hpp"
#include "core/results/diagnostics.hpp"
#include "core/sampler/density_probe.hpp"
#include "core/stabilize/interval_tuner.hpp"
#include "core/stats/bins.hpp"
#include "core/stats/sample_moments.hpp"

namespace dqmc {

// A run judges itself from this many measurements on.
constexpr Index kFirstLook = 16;
// Of each scalar, before it trusts its errors.
constexpr double kIndependentSamples = 256;

// What a run has decided about itself, besides the walkers and the lengths in its config.
struct Steering {
  std::int64_t round_start = 0;     // the sweep from which the warm-up last went on
  std::int64_t watched_sweeps = 0;  // the last of an automatic warm-up, which it is judged by
  std::int64_t most_walkers = 0;    // that it may grow to
  std::int64_t refinements = 0;     // how often it has begun again with finer or longer grids
  std::int64_t stays_on_grids = 0;  // whether it has given that up
  std::int64_t averages_spins = 0;  // whether it reports their mean over rotations
};

// Where a run stands among the Model::decouplings that its config leaves open. It tries them in
// turn.
struct DecouplingRace {
  std::int64_t current = 0;
  std::int64_t best = 0;  // of those before
  double least_work = 0;  // the cost of that one's sweeps to the targets
  std::int64_t is_over = 0;

  [[nodiscard]] bool is_on() const { return current > 0 && is_over == 0; }
};

// All that a run carries from sweep to sweep; everything else is recomputed from it. The fields and
// the statistics are kept by the leading rank alone.
struct RunState : ChainState {
  Index sweeps_done = 0;  // warm-up included
  // Sweeps that are not counted, before the next one: the fields come from another distribution.
  int settling_sweeps = 0;
  std::vector<StoredField> fields;
  Diagnostics diagnostics;
  Bins bins{1, 0};
  SampleMoments moments;
  // Of the catalogue's summary, as sampled: in the watched sweeps, and then in the measured ones.
  Bins watched{1, 0};
  SnapshotAlbum snapshots;
};

// The numbers of that state, of all parts of a config's sampler.
std::vector<StoredNumber> stored_numbers(const Config& config, ChainState& state);

// What a results file holds.
struct RunRecord {
  Config requested;
  Config config;  // with each `auto` resolved, but for what warm-up tunes
  std::string device;
  double seconds = 0;
  RunState state;
  // All that the run reports, fixed when it starts. The bins hold those of `observables`, which is
  // the same unless a reader asked for less.
  ObservableSet catalogue;
  ObservableSet observables;
  std::vector<std::string> notes;  // warnings that a migration found, which stay with the run
  // With limits, the runs of Config::steps(). The rest then follows from them by take_limit().
  std::vector<RunRecord> steps;

  // The runs that have walkers: its steps, or itself.
  std::span<RunRecord> sampled() { return steps.empty() ? std::span(this, 1) : std::span(steps); }
  [[nodiscard]] std::span<const RunRecord> sampled() const {
    return steps.empty() ? std::span(this, 1) : std::span(steps);
  }
  // For a change that it and any steps must all have.
  template <class Change>
  void change_all(const Change& change) {
    change(*this);
    for (RunRecord& step : steps) change(step);
  }
  // Those of them that enter its results, of which the last has the finest grid.
  [[nodiscard]] std::span<const RunRecord> main_steps() const {
    return sampled().first(config.limits.main_steps());
  }

  [[nodiscard]] int walkers() const { return config.run.walkers.value_or(1); }
  [[nodiscard]] double mu() const {
    return config.tunes_density() ? state.of<DensityTuner>().mu : config.fermions().mu;
  }
  // With no measurement and no diagnostics, as at the end of the warm-up.
  void clear_statistics();
  // To a length that is not over yet. An automatic one watches the sweeps up to it.
  void change_warmup(Index warmup);
  void begin_automatic_warmup(Index warmup);
  // The most sweeps that it makes for its chains to mix. Frozen ones never would.
  [[nodiscard]] double longest_wait() const {
    return 4096.0 * config.measure.every * std::max(16 / walkers(), 1);
  }
  [[nodiscard]] DensityRound density_round() const {
    return {state.of<Steering>().round_start, config.run.warmup};
  }
  // Whether its samples are moved to model.density.
  [[nodiscard]] bool is_at_density() const { return state.of<DensityProbe>().spread > 0; }
  [[nodiscard]] int stabilization_interval() const {
    return state.of<IntervalTuner>().interval(config.stabilization, config.fermions());
  }
  [[nodiscard]] Index measurements() const { return sweeps_after_warmup() / config.measure.every; }
  [[nodiscard]] Index planned_sweeps() const { return config.run.warmup + config.run.sweeps; }
  [[nodiscard]] bool is_finished() const { return state.sweeps_done >= planned_sweeps(); }
  [[nodiscard]] Index sweeps_after_warmup() const {
    return std::max<Index>(state.sweeps_done - config.run.warmup, 0);
  }
};

// A copy without the fields and the arrays, which are nearly all of a record, as a file holds it.
RunRecord scalars_of(const RunRecord& record);
// Whether that has this observable, as has every record that is read.
bool is_always_analyzed(const Observable& observable);

}  // namespace dqmc
