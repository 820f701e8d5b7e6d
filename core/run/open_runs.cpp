#include "core/run/open_runs.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/run/opening.hpp"
#include "core/run/preflight.hpp"
#include "core/run/sequel.hpp"
#include "core/run/trial_projections.hpp"

namespace dqmc {
namespace {

// A kill may come between the checkpoints of two replicas.
void bring_into_step(const std::vector<Config>& configs, std::deque<OpenRun>& runs) {
  const auto done = [](const OpenRun& run) { return run.record.state.sweeps_done; };
  const OpenRun& last = *std::ranges::min_element(runs, {}, done);
  for (std::size_t k = 0; k < runs.size(); ++k) {
    OpenRun& run = runs[k];
    if (run.record.walkers() == last.record.walkers() &&
        (done(run) == done(last) || (!last.is_new && run.output &&
                                     go_back_to(done(last), configs[k], *run.output, run.record))))
      continue;
    throw InputError(fmt::format(
        "{}: tempering: its replicas go on only together, but {} has {} sweeps of {} walkers and "
        "{} has {} of {}. They are left as they are; undo any change to the values, change -o, or "
        "add --overwrite to set them aside and start anew.",
        configs[k].source, configs[k].output.string(), done(run), run.record.walkers(),
        last.record.config.output.string(), done(last), last.record.walkers()));
  }
  Index warmup = 0;
  Index sweeps = 0;
  for (const OpenRun& run : runs) {
    warmup = std::max(warmup, run.record.config.run.warmup);
    sweeps = std::max(sweeps, run.record.config.run.sweeps);
  }
  for (OpenRun& run : runs) {
    run.record.config.run.sweeps = sweeps;
    if (done(last) == 0 && run.record.config.run.warmup != warmup) run.record.change_warmup(warmup);
  }
}

// No file moves until all are planned. With run.start_from, /config tells how to repeat the run.
void begin_again(Backend& backend, Placement placement, const std::vector<Config>& configs,
                 const std::string& changes, std::deque<OpenRun>& runs) {
  for (std::size_t k = 0; k < runs.size(); ++k) {
    if (runs[k].is_new) continue;
    runs[k].record = begun_again(backend, placement, configs[k], runs[k].record);
    choose_trial_state(backend, placement, runs[k].record);
  }
  for (OpenRun& run : runs) {
    if (!run.output || std::exchange(run.is_new, true)) continue;
    const std::string aside = run.output->keep_as_superseded().string();
    const bool has_fields = !run.record.config.sampler.has_populations();
    if (has_fields)
      run.record.change_all([&](RunRecord& own) { own.config.run.start_from = aside; });
    run.holds_results = false;
    tell("note: {} begins again{}, for {}; what it had measured stays in {}",
         run.output->path().string(), has_fields ? " from its last fields" : "", changes, aside);
  }
}

}  // namespace

void open_together(Backend& backend, Placement placement, const std::vector<Config>& configs,
                   std::deque<OpenRun>& runs) {
  std::optional<int> walkers;
  std::string advised_changes;
  for (std::size_t k = 0; k < runs.size(); ++k) {
    const Config& config = configs[k];
    OpenRun& run = runs[k];
    if (!config.run.fields_from.empty()) {
      run.replay.emplace(config);
    } else if (config.run.replica && config.run.replica->count != std::ssize(configs)) {
      throw InputError(config.source +
                       ": run.replica: a replica cannot run alone; use the config that has the "
                       "section tempering, or leave this key out for a plain run");
    }
    OutputFile& output = run.output.emplace(config.output);
    run.is_new = !output.exists();
    run.record =
        open_run(backend, placement, run.replay ? run.replay->config() : config, output, walkers);
    run.holds_results = !run.is_new && run.record.is_finished();
    take_aims(run.record, run.replay ? run.replay->config() : config);
    if (run.replay) run.replay->join(run.record, run.is_new);
    walkers = run.record.walkers();
    if (run.is_new && !run.replay) {
      require_trial_state(backend, config);
      choose_trial_state(backend, placement, run.record);
    }
    if (run.is_new || run.replay) continue;
    if (Sequel sequel = sequel_of(run.record, config); sequel.kind == Sequel::kBeginsAgain)
      advised_changes = std::move(sequel.changes);
  }
  if (!advised_changes.empty()) begin_again(backend, placement, configs, advised_changes, runs);
  if (runs.size() > 1) bring_into_step(configs, runs);
}

}  // namespace dqmc
