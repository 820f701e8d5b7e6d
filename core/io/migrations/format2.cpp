#include "core/io/migrations/format2.hpp"

#include "core/models/search/trial_search.hpp"
#include "core/results/error_target.hpp"
#include "core/sampler/bridge_tuner.hpp"

namespace dqmc::format2 {

void migrate_config(Config& config) {
  config.measure.wrap_open = true;
  config.measure.symmetrize = false;
  config.measure.reweights = config.measure.reweights && config.measure.reweighting_is_named;
}

// The two distributions differ only next to the zeros of the weight, which a sweep leaves.
void migrate_state(RunRecord& record) {
  constexpr int kSettlingSweeps = 10;
  if (!record.config.model.sampler->holds_insertions(record.config.algorithm())) return;
  record.state.of<BridgeTuner>().take_over_after(record.config.fermions(),
                                                 record.state.sweeps_done);
  record.state.settling_sweeps = kSettlingSweeps;
}

// A run then stored the default length as a number, and did not note that it had met its target.
void migrate_plan(RunRecord& record) {
  RunOptions& requested = record.requested.run;
  requested.automatic_sweeps =
      requested.sweeps == (requested.target_error.empty() ? 1000 : 1000000);
  if (record.state.sweeps_done >= record.config.run.warmup) {
    requested.automatic_warmup = false;
    requested.warmup = record.config.run.warmup;
  } else if (requested.automatic_warmup) {
    record.begin_automatic_warmup(record.config.run.warmup);
  }
  if (requested.target_error.empty() || record.measurements() < kFirstLook) return;
  const Estimates estimates = estimate(record.observables, {{record.state.bins}});
  if (estimates.has_enough_samples() &&
      std::ranges::all_of(reach_of_targets(record.config, record.observables, estimates),
                          &TargetReach::is_met))
    record.config.run.sweeps = record.sweeps_after_warmup();
}

void add_notes(RunRecord& record) {
  const Config& config = record.config;
  if (!config.couplings.ground_state || usual_trial_is_safe(config.model_input())) return;
  record.notes.emplace_back(
      "an earlier dqmc took the usual trial state without a search, so this may be an excited "
      "state; compare internal_energy with a new run");
}

}  // namespace dqmc::format2
