#include "core/run/sequel.hpp"

#include <fmt/ranges.h>

#include <algorithm>

#include "core/config/keys.hpp"
#include "core/sampler/trajectories.hpp"

namespace dqmc {
namespace {

// +1 if warnings advise to raise the key, −1 if to lower it, and otherwise 0.
int advised_direction(const std::string& path) {
  const Key* key = find_key(path);
  const Change change = key != nullptr ? key->change : Change::kChain;
  if (change == Change::kAdvisedDown) return -1;
  return change == Change::kAdvisedUp || change == Change::kFreeAndAdvisedUp ? 1 : 0;
}

// A run keeps the sampler, the reweighting, the displacements and the averages that it began with,
// whatever a new one would get.
Settings settings_to_resume(const Config& stored, Config config) {
  if (config.sampler.leaves_open(stored.sampler, config.time_ranks)) {
    config.sampler.type = stored.sampler.type;
    config.model = stored.model;
  }
  if (!config.measure.reweighting_is_named) config.measure.reweights = stored.measure.reweights;
  if (!config.measure.wrap_open) config.measure.wrap_open = stored.measure.wrap_open;
  if (!config.measure.symmetrize) config.measure.symmetrize = stored.measure.symmetrize;
  return settings_of(config);
}

// Whether the config leaves to the sampler a warm-up that was set, and turned out too short.
bool frees_short_warmup(const RunRecord& stored, const Config& config) {
  const Config& earlier = stored.config;
  const auto is_settled = [&](const ChainPart* part) {
    return part->is_settled(earlier.algorithm(), stored.state, stored.walkers());
  };
  return config.run.automatic_warmup && !stored.requested.run.automatic_warmup &&
         earlier.sampler.has_exact_forces() && stored.sweeps_after_warmup() > 0 &&
         !std::ranges::all_of(earlier.model.sampler->parts(), is_settled);
}

// More iterations are of no use to a run that has no sweep left.
bool cures_failed_solves(const RunRecord& stored, const Config& config) {
  return config.solver.max_iterations > stored.config.solver.max_iterations &&
         stored.state.of<TrajectoryCounts>().abandoned > 0 && config.run.fields_from.empty() &&
         stored.sweeps_after_warmup() >=
             (config.run.automatic_sweeps ? stored.config.run.sweeps : config.run.sweeps);
}

bool may_change_warmup(const RunRecord& stored, const Config& config) {
  const Index done = stored.state.sweeps_done;
  return config.run.automatic_warmup ||
         (stored.requested.run.automatic_warmup &&
          done < std::min(stored.config.run.warmup, config.run.warmup));
}

// Empty for `auto`.
std::optional<double> number_at(const Settings& settings, const std::string& key) {
  const auto found = std::ranges::find(settings, key, &Settings::value_type::first);
  return found == settings.end() ? std::nullopt : parse_number(found->second);
}

}  // namespace

Sequel sequel_of(const RunRecord& stored, const Config& config) {
  const bool frees_warmup = frees_short_warmup(stored, config);
  std::set<std::string> ignored = resumable_keys();
  if (may_change_warmup(stored, config) && !frees_warmup) ignored.insert("run.warmup");
  if (cures_failed_solves(stored, config)) ignored.erase("solver.max_iterations");
  const Settings wanted = settings_to_resume(stored.config, config);
  const Settings used = settings_of(stored.config);
  const auto changed = differences(wanted, {settings_of(stored.requested), used}, ignored);
  if (changed.empty()) return {Sequel::kResumes, ""};

  const std::string changes = fmt::format("{}", fmt::join(changed, ", "));
  bool follows_advice = frees_warmup;
  for (const std::string& change : changed) {
    const std::string key = change.substr(0, change.find(' '));
    const int direction = advised_direction(key);
    // What measures saved fields has no chain of its own.
    if (direction == 0 || !config.run.fields_from.empty()) return {Sequel::kIsOtherRun, changes};
    const std::optional<double> before = number_at(used, key);
    const std::optional<double> now = number_at(wanted, key);
    follows_advice = follows_advice || (now && (!before || direction * (*now - *before) > 0));
  }
  if (follows_advice) return {Sequel::kBeginsAgain, changes};
  return {config.scan_point.empty() ? Sequel::kIsOtherRun : Sequel::kKeepsSettings, changes};
}

std::string refusal_of_other_run(const RunRecord& stored, const Config& config) {
  return fmt::format(
      "{}: holds a different run from {}: {}. It is left as it is; undo that, change -o, or "
      "{}.{}{}",
      config.output.string(), config.source, sequel_of(stored, config).changes, kOverwriteAdvice,
      stored.notes.empty() ? "" : " Note that ", fmt::join(stored.notes, "; "));
}

}  // namespace dqmc
