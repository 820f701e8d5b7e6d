#include "core/run/opening.hpp"

#include <fmt/ranges.h>

#include "core/base/log.hpp"
#include "core/config/keys.hpp"
#include "core/config/paths.hpp"
#include "core/io/checkpoint.hpp"
#include "core/io/results_file.hpp"
#include "core/run/plan.hpp"
#include "core/run/run_length.hpp"
#include "core/run/sequel.hpp"

namespace dqmc {
namespace {

// One that the user sets ends an automatic one, as soon as it can.
void adopt_warmup(RunRecord& record, const RunOptions& run) {
  RunOptions& requested = record.requested.run;
  if (!requested.automatic_warmup || run.automatic_warmup) return;
  requested.automatic_warmup = false;
  const Index done = record.state.sweeps_done;
  if (done < record.config.run.warmup && run.warmup != record.config.run.warmup) {
    record.state.of<Steering>().watched_sweeps = 0;
    record.change_warmup(std::max(run.warmup, done + 1));
  }
  requested.warmup = record.config.run.warmup;
}

void adopt_free_keys(Config& stored, const Config& config) {
  stored.source = config.source;
  stored.solver.max_iterations = config.solver.max_iterations;
  stored.stabilization.keep_every = config.stabilization.keep_every;
  stored.run.walltime_seconds = config.run.walltime_seconds;
  stored.run.checkpoint_seconds = config.run.checkpoint_seconds;
  stored.run.derived_bins = config.run.derived_bins;
  stored.run.parity = config.run.parity;
  stored.time_ranks = stored.model.sampler->takes("parallel.time_ranks") ? config.time_ranks : 1;
  stored.scan_point = config.scan_point;
  stored.scan_formulas = config.scan_formulas;
  stored.output = config.output;
}

RunRecord adopted(RunRecord record, const Config& config) {
  const Sequel sequel = sequel_of(record, config);
  if (sequel.kind == Sequel::kIsOtherRun) throw InputError(refusal_of_other_run(record, config));
  if (sequel.kind == Sequel::kBeginsAgain) return record;
  for (const auto& [name, error] : config.run.target_error) {
    if (record.observables.find(name) != nullptr) continue;
    throw InputError(
        fmt::format("{}: run.target_error.{}: the run in {} began without this observable",
                    config.source, name, config.output.string()));
  }
  if (sequel.kind == Sequel::kResumes) {
    record.change_all([&](RunRecord& own) { adopt_warmup(own, config.run); });
  } else {
    warn("{} keeps the settings that it was run with: {}. To change them, {}.",
         config.output.string(), sequel.changes, kOverwriteAdvice);
  }
  record.change_all([&](RunRecord& own) {
    adopt_free_keys(own.requested, config);
    adopt_free_keys(own.config, config);
  });
  return record;
}

std::optional<RunRecord> previous_checkpoint(const Config& config) {
  try {
    return adopted(read_checkpoint(OutputFile::previous(config.output)), config);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

[[noreturn]] void refuse_start(const Config& config, const std::string& cause) {
  throw InputError(fmt::format("{}: run.start_from: {}", config.source, cause));
}

void take_fields(RunRecord& record, const RunRecord& earlier) {
  require_fitting_start(record.config, earlier.config);
  const RunRecord& source = earlier.main_steps().back();
  for (RunRecord& step : record.sampled()) {
    StoredField& field = step.state.fields.front() = source.state.fields.front();
    field.resample(source.config.time.ltrot, step.walkers(), step.config.time.ltrot);
    for (const ChainPart* part : step.config.model.sampler->parts())
      part->inherit(source.state, step.state);
  }
}

RunRecord new_run(Backend& backend, Placement placement, const Config& config,
                  std::optional<int> walkers) {
  if (const auto folder = OutputFile::fields(config.output);
      config.run.save_fields > 0 && std::filesystem::exists(folder)) {
    throw InputError(fmt::format(
        "{}: holds the fields of an earlier run. It is left as it is; remove it or change -o.",
        folder.string()));
  }
  RunRecord record = plan_run(backend, config, placement, walkers);
  if (!config.run.start_from.empty()) take_fields(record, read_start(config));
  return record;
}

}  // namespace

// Couplings and the slices may differ.
void require_fitting_start(const Config& config, const Config& earlier) {
  std::set<std::string> free;
  for (const Config* own : {&config, &earlier}) {
    for (const auto& [path, value] : physics_of(*own)) {
      const Key* key = find_key(path.substr(0, path.find('.', path.find('.') + 1)));
      // A type that a program has added has keys of its own.
      if ((key == nullptr || key->change == Change::kCoupling) &&
          !(path.starts_with("bosons.") && path.ends_with(".type")))
        free.insert(path);
    }
  }
  std::vector<std::string> changed = differences(physics_of(config), {physics_of(earlier)}, free);
  if (!have_like_fields(earlier, config)) changed.emplace(changed.begin(), "sampler.type");
  if (earlier.lattice.ndim != config.lattice.ndim)
    changed.emplace(changed.begin(), "the number of sites");
  const int before = earlier.model.sampler->field().components;
  if (const int now = config.model.sampler->field().components; changed.empty() && before != now)
    changed.push_back(fmt::format("the number of fields on a slice ({}, now {})", before, now));
  if (changed.empty()) return;
  refuse_start(config, fmt::format("the fields of {} don't fit: {}", config.run.start_from,
                                   fmt::join(changed, ", ")));
}

RunRecord read_start(const Config& config) {
  const std::filesystem::path path = with_home(config.run.start_from);
  try {
    return read_results(path, no_arrays, WithField::kYes);
  } catch (const DamagedFile& error) {
    refuse_start(config, fmt::format("{}. {}", error.what(), repair_advice(path)));
  } catch (const InputError& error) {
    refuse_start(config, error.what());
  }
}

RunRecord open_run(Backend& backend, Placement placement, const Config& config, OutputFile& output,
                   std::optional<int> walkers_for_auto) {
  if (!output.exists()) return new_run(backend, placement, config, walkers_for_auto);
  const std::string advice =
      fmt::format("It is left as it is; change -o, or {}.", kOverwriteAdvice);
  RunRecord record;
  try {
    record = read_checkpoint(config.output);
  } catch (const DamagedFile& error) {
    std::optional<RunRecord> earlier = previous_checkpoint(config);
    if (!earlier) {
      throw DamagedFile(
          fmt::format("{}. {} {}", error.what(), repair_advice(config.output), advice));
    }
    const std::filesystem::path aside = output.keep_as_damaged();
    output.restore_previous();
    warn(
        "{} is damaged, so the run goes on from the checkpoint before, at sweep {}; the damaged "
        "file stays as {}. {}",
        config.output.string(), earlier->state.sweeps_done, aside.string(), repair_advice(aside));
    return std::move(*earlier);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}. {}", error.what(), advice));
  }
  return adopted(std::move(record), config);
}

bool has_aims_of(const RunRecord& record, const Config& config) {
  const RunOptions& before = record.requested.run;
  const RunOptions& run = config.run;
  return before.automatic_sweeps == run.automatic_sweeps &&
         (run.automatic_sweeps || before.sweeps == run.sweeps) &&
         before.target_error == run.target_error;
}

void take_aims(RunRecord& record, const Config& config) {
  if (has_aims_of(record, config)) return;
  record.change_all([&](RunRecord& own) {
    own.requested.run.automatic_sweeps = config.run.automatic_sweeps;
    own.requested.run.sweeps = config.run.sweeps;
    own.requested.run.target_error = own.config.run.target_error = config.run.target_error;
  });
  const Index sweeps = sweeps_to_plan(record);
  record.change_all([&](RunRecord& own) { own.config.run.sweeps = sweeps; });
}

RunRecord begun_again(Backend& backend, Placement placement, const Config& config,
                      const RunRecord& stored) {
  RunRecord record = plan_run(backend, config, placement, stored.walkers());
  take_fields(record, stored);
  return record;
}

bool go_back_to(Index sweeps, const Config& config, OutputFile& output, RunRecord& record) {
  std::optional<RunRecord> earlier = previous_checkpoint(config);
  if (!earlier || earlier->state.sweeps_done != sweeps) return false;
  output.restore_previous();
  record = std::move(*earlier);
  take_aims(record, config);
  return true;
}

}  // namespace dqmc
