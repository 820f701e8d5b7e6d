#include "core/run/trial_projections.hpp"

#include <fmt/ranges.h>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/config/tempering.hpp"
#include "core/models/search/trial_search.hpp"
#include "core/results/limits.hpp"
#include "core/run/deadline.hpp"
#include "core/run/memory_plan.hpp"
#include "core/run/path_preparation.hpp"
#include "core/run/plan.hpp"
#include "core/run/simulation.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {
namespace {

// A run of its own that measures the energy alone. Between calls it keeps nothing on the device.
class ShortProjection {
 public:
  ShortProjection(Backend& backend, Config config, const std::optional<ChosenTrial>& trial)
      : backend_(backend) {
    // So many independent chains give an honest error.
    constexpr int kWalkers = 16;
    const bool has_oscillators = !config.model.sampler->continuous.empty();
    config.sampler = {
        .decoupling = {config.sampler.decoupling.of_u, config.sampler.decoupling.of_v}};
    config.stabilization = {};
    config.measure = {.time_displaced = false};
    config.run = {.warmup = has_oscillators ? 40 : 8};
    config.choose_trial(trial);
    config.measure.reweights = config.model.sampler->can_reweight();
    int walkers = kWalkers;
    for (RunMemory memory(backend, config); walkers > 1 && !memory.fits(walkers);) walkers /= 2;
    config.run.walkers = walkers;
    record_ = std::make_shared<RunRecord>(plan_run(backend, config));
    first_sweeps_ = 4 * kWalkers / walkers;
    // Sweeps of a small system cost little, and its energy per site is noisy.
    const double smallness = abs2(16.0 / config.lattice.ndim);
    most_sweeps_ = first_sweeps_ * static_cast<Index>(32 * std::clamp(smallness, 1.0, 16.0));
  }

  ProjectedEnergy operator()() {
    RunRecord& record = *record_;
    const Index sweeps = std::max(2 * record.sweeps_after_warmup(), first_sweeps_);
    Simulation simulation(backend_, record);
    while (record.sweeps_after_warmup() < sweeps) {
      if (Deadline::was_signalled()) throw StoppedInSearch();
      simulation.sweep();
    }
    simulation.store();
    const Estimates estimates = estimate(record.observables, {{record.state.bins}});
    const Means mean(record.observables, estimates.mean);
    const Means error(record.observables, estimates.error);
    const bool is_final = 2 * sweeps > most_sweeps_;
    if (!(mean["sign"][0] > 4 * error["sign"][0])) return {0, HUGE_VAL, 0, is_final};
    return {mean["internal_energy"][0], error["internal_energy"][0], mean["sign"][0], is_final};
  }

 private:
  Backend& backend_;
  std::shared_ptr<RunRecord> record_;
  Index first_sweeps_;
  Index most_sweeps_;
};

// After a change to the config of a run that has not begun.
void renew(RunRecord& record) {
  if (record.config.sampler.has_populations()) record.state.fields = record.config.fields();
  record.catalogue = record.observables = record.config.catalogue().observables();
  record.clear_statistics();
}

void use_trial(RunRecord& record, const ChosenTrial& trial) {
  record.config.choose_trial(trial);
  renew(record);
}

// InputError if the config asks for what that state cannot give.
void use_found_trial(RunRecord& record, const ChosenTrial& trial) {
  const Config& config = record.config;
  try {
    const std::shared_ptr<const Sampler> usual = config.model.sampler;
    use_trial(record, trial);
    if (config.run.replica && !have_same_values(*usual, *config.model.sampler))
      throw Refusal("tempering", "the replicas need the same auxiliary fields");
  } catch (const Refusal& refusal) {
    throw InputError(fmt::format(
        "{}: {}: {}, but the ground state has {} particles, and a trial state of its own; leave "
        "this key out, or fix the state with model.trial",
        config.source, refusal.key, refusal.what(), fmt::join(trial.particles, " + ")));
  }
}

void search_for_trial(Backend& backend, RunRecord& record) {
  const Config& config = record.config;
  const std::string name = config.output.string();
  int projections = 0;
  const Projector projector = [&](const std::optional<ChosenTrial>& trial, TimeGrid time) {
    if (projections++ == 0) tell("{}: looking for the ground state's sector", name);
    Config shorter = config;
    shorter.time = time;
    return ShortProjection(backend, std::move(shorter), trial);
  };
  const FoundTrial found = search_trial_state(config.model_input(), config.fermions(), projector);
  record.state.of<ProjectionRemainder>() = found.remainder;
  if (found.doubt)
    record.notes.push_back(
        fmt::format("this may be an excited state: {}; compare internal_energy between runs with "
                    "lists as model.particles, or with a model.trial",
                    *found.doubt));
  if (!found.chosen) return;
  tell("note: {}: the search has found a better trial state than the usual one, with {} particles",
       name, fmt::join(found.chosen->particles, " + "));
  use_found_trial(record, *found.chosen);
}

// What a projection leaves of excited states says nothing about a mixed estimate.
void prepare_path(Backend& backend, RunRecord& record) {
  const Config& config = record.config;
  const auto& options = config.couplings.ground_state;
  if (options && !options->has_trial()) {
    if (!config.model.sampler->is_constrained()) {
      search_for_trial(backend, record);
      record.state.of<ProjectionRemainder>() = {};
    } else if (const auto trial = self_consistent_trial(backend, config)) {
      use_found_trial(record, *trial);
      tell("{}: the trial state has {} particles{}", config.output.string(),
           fmt::join(trial->particles, " + "),
           config.fermions().sectors.front().keeps_spin ? ", and its order is not along z" : "");
    }
  }
  survey_path(backend, record);
  size_path(record, record);
  renew(record);
}

}  // namespace

void take_trial_state(RunRecord& record, const RunRecord& from) {
  record.notes = from.notes;
  record.state.of<ProjectionRemainder>() = from.state.of<ProjectionRemainder>();
  if (const ChosenTrial* trial = from.config.chosen_trial()) use_trial(record, *trial);
  if (!record.config.sampler.has_populations()) return;
  size_path(record, from);
  renew(record);
}

void choose_trial_state(Backend& backend, Placement placement, RunRecord& record) {
  if (record.config.time.is_thermal()) return;
  RunRecord& first = record.sampled().front();
  const bool is_path = first.config.sampler.has_populations();
  is_path ? prepare_path(backend, first) : search_for_trial(backend, first);
  for (RunRecord& step : record.sampled().subspan(1)) take_trial_state(step, first);
  if (first.config.chosen_trial() == nullptr && !is_path) return;
  take_limit(record);
  fit_into_memory(backend, record, placement);
}

}  // namespace dqmc
