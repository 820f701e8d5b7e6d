#include <fmt/format.h>

#include "core/config/sections.hpp"
#include "core/config/words.hpp"

namespace dqmc {
namespace {

void read_targets(const Value& targets, Config& config) {
  const ObservableSet observables = config.catalogue().observables();
  std::vector<std::string_view> names;
  for (const Observable& observable : observables.list()) {
    if (observable.axes.empty()) names.push_back(observable.name);
  }
  for (const Value& target : targets.entries()) {
    if (!config.time.is_thermal() && observables.find(target.name()) == nullptr &&
        needs_beta(target.name()))
      target.fail("needs time.beta, and this is a ground state");
  }
  targets.allow_keys(names);
  for (const Value& target : targets.entries()) {
    const std::string& text = target.text();
    const std::optional<Amount> error = parse_amount(text);
    if (!error || error->size <= 0) {
      target.fail(
          fmt::format("expected a positive error such as 0.001 or 0.5%, found '{:.60}'", text));
    }
    config.run.target_error[target.name()] = *error;
  }
}

void read_replica(const Value& value, Config& config) {
  if (!value.is_list() || value.items().size() != 2)
    value.fail("the section tempering sets this, to a replica's number and their count");
  const int count = value.items()[1].integer(2, kMostReplicas);
  config.join_ladder({value.items()[0].integer(0, count - 1), count});
}

}  // namespace

void read_run(const Value& section, Config& config) {
  RunOptions& run = config.run;
  read_keys(section, "run", config);
  for (const char* key : {"replica", "save_fields", "fields_from"}) {
    if (const Value* value = section.find(key);
        value != nullptr && config.limits.any() && !value->is("0"))
      value->fail("needs one grid in tau; give time.dtau, with beta or theta");
  }
  if (const Value* value = section.find("replica")) read_replica(*value, config);
  if (const Value* value = section.find("target_error")) read_targets(*value, config);
  const Value* sweeps = section.find("sweeps");
  run.automatic_sweeps = sweeps == nullptr || sweeps->is("auto");
  if (!run.automatic_sweeps) run.sweeps = sweeps->wide_integer(0, kMostSweeps);
  if (const Value* value = section.find("walkers"))
    run.walkers = value->integer_or_auto(
        1, kMostWalkers / (config.sampler.has_populations() ? 1 : config.most_replicas()));
  if (const Value* value = section.find("warmup"); value == nullptr || value->is("auto")) {
    run.automatic_warmup = true;
  } else {
    constexpr int kLeastForTuning = 20;
    run.warmup = value->integer(0, kMostSweeps);
    if (config.tunes_density() && run.warmup < kLeastForTuning) {
      value->fail(fmt::format("must be at least {} to tune mu to model.density", kLeastForTuning));
    }
  }
}

}  // namespace dqmc
