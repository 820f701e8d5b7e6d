#include "core/run/opening.hpp"

#include <fmt/ranges.h>

#include "core/io/results_file.hpp"
#include "core/run/plan.hpp"

namespace dqmc {
namespace {

RunRecord adopted(RunRecord record, const Config& config) {
  const auto changed =
      differences(settings_of(config), {settings_of(record.requested), settings_of(record.config)},
                  resumable_keys());
  if (!changed.empty()) {
    throw InputError(fmt::format(
        "{}: holds a different run from {}: {}. It is left as it is; undo that or change -o.",
        config.output.string(), config.source, fmt::join(changed, ", ")));
  }
  for (Config* stored : {&record.requested, &record.config}) {
    stored->solver.max_iterations = config.solver.max_iterations;
    stored->run.sweeps = config.run.sweeps;
    stored->run.walltime_seconds = config.run.walltime_seconds;
    stored->run.checkpoint_seconds = config.run.checkpoint_seconds;
    stored->run.target_error = config.run.target_error;
    stored->time_ranks = config.time_ranks;
    stored->scan_point = config.scan_point;
    stored->output = config.output;
  }
  return record;
}

std::optional<RunRecord> previous_checkpoint(const Config& config) {
  try {
    return adopted(read_results(OutputFile::previous(config.output), WithField::kYes), config);
  } catch (const InputError&) {
    return std::nullopt;
  }
}

// Walkers take the earlier run's fields in turn. Couplings may differ; the field's meaning may not.
void take_earlier_fields(RunRecord& record) {
  const Config& config = record.config;
  const auto refuse = [&](const std::string& cause) {
    throw InputError(fmt::format("{}: run.start_from: {}", config.source, cause));
  };
  std::vector<std::string> changed;
  RunState& state = record.state;
  try {
    RunRecord earlier = read_results(config.run.start_from, WithField::kYes);
    if (earlier.config.lattice.ndim != config.lattice.ndim)
      changed.emplace_back("the number of sites");
    if (earlier.config.uses_hmc() != config.uses_hmc()) changed.emplace_back("sampler.type");
    const auto keys =
        differences(physics_of(config), {physics_of(earlier.config)},
                    {"model.t", "model.flavors", "model.J", "model.K", "model.t2", "model.t_perp",
                     "model.U", "model.mu", "model.density", "model.kinetic", "lattice.orbitals",
                     "lattice.amplitudes", "time.beta", "time.dtau"});
    changed.insert(changed.end(), keys.begin(), keys.end());
    state.field = std::move(earlier.state.field);
    state.ising = std::move(earlier.state.ising);
  } catch (const InputError& error) {
    refuse(error.what());
  }
  if (!changed.empty()) {
    refuse(fmt::format("the fields of {} don't fit: {}", config.run.start_from,
                       fmt::join(changed, ", ")));
  }
  const auto repeat = [&](auto& field) {
    const auto earlier = field;
    field.resize(Index{config.field_components()} * record.walkers() * config.time.ltrot);
    for (std::size_t k = 0; k < field.size(); ++k) field[k] = earlier[k % earlier.size()];
  };
  config.uses_hmc() ? repeat(state.field) : repeat(state.ising);
}

}  // namespace

RunRecord stored_run(const Config& config) {
  const auto with_advice = [](const InputError& error) {
    return fmt::format("{}. It is left as it is; remove it or change -o.", error.what());
  };
  RunRecord record;
  try {
    record = read_results(config.output, WithField::kYes);
  } catch (const DamagedFile& error) {
    throw DamagedFile(with_advice(error));
  } catch (const InputError& error) {
    throw InputError(with_advice(error));
  }
  return adopted(std::move(record), config);
}

RunRecord open_run(const Backend& backend, Placement placement, const Config& config,
                   const OutputFile& output) {
  if (!output.exists()) {
    RunRecord record = plan_run(backend, config, placement);
    if (!config.run.start_from.empty()) take_earlier_fields(record);
    return record;
  }
  try {
    return stored_run(config);
  } catch (const DamagedFile&) {
    std::optional<RunRecord> earlier = previous_checkpoint(config);
    if (!earlier) throw;
    fmt::print(stderr,
               "warning: {} is damaged, so the run goes on from the checkpoint before, at sweep "
               "{}; the damaged file stays as {}\n",
               config.output.string(), earlier->state.sweeps_done,
               output.restore_previous().string());
    return std::move(*earlier);
  }
}

}  // namespace dqmc
