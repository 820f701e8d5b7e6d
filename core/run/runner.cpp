#include "core/run/runner.hpp"

#include <fmt/format.h>

#include <atomic>
#include <csignal>

#include "core/base/error.hpp"
#include "core/io/output_file.hpp"
#include "core/io/results_file.hpp"
#include "core/run/memory_plan.hpp"
#include "core/run/progress.hpp"
#include "core/run/simulation.hpp"

namespace dqmc {
namespace {

std::atomic<bool> stop_requested = false;

// A second Ctrl-C ends the program at once; schedulers repeat their signals, so theirs don't.
void stop_on_signals() {
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1}) {
    struct sigaction action{};
    action.sa_handler = [](int) { stop_requested = true; };
    action.sa_flags = static_cast<int>(SA_RESTART | (signal == SIGINT ? SA_RESETHAND : 0));
    sigaction(signal, &action, nullptr);
  }
}

RunRecord read_own_run(const Config& config) {
  try {
    return read_results(config.output, WithField::kYes);
  } catch (const InputError& error) {
    throw InputError(fmt::format("{}. It is left as it is; remove it or change -o.", error.what()));
  }
}

RunRecord resumed_run(const Config& config) {
  RunRecord record = read_own_run(config);
  const auto changed =
      differences(settings_of(config), {settings_of(record.requested), settings_of(record.config)},
                  {"solver.max_iterations", "run.sweeps", "run.walltime", "run.checkpoint_every"});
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
  }
  return record;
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
    const auto keys =
        differences(physics_of(config), {physics_of(earlier.config)},
                    {"model.t", "model.flavors", "model.J", "model.K", "model.t2", "model.t_perp",
                     "model.U", "model.mu", "model.kinetic", "lattice.orbitals",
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
  const auto repeat = [&](auto& field, Index components) {
    const auto earlier = field;
    field.resize(components * record.walkers() * config.time.ltrot);
    for (std::size_t k = 0; k < field.size(); ++k) field[k] = earlier[k % earlier.size()];
  };
  config.is_gauge() ? repeat(state.field, config.lattice.bonds())
                    : repeat(state.ising, config.lattice.ndim);
}

void announce(const RunRecord& record, const OutputFile& output) {
  const Config& config = record.config;
  if (config.model.k != 0 && config.lattice.plaquettes() == 0) {
    fmt::print(stderr, "warning: model.K has no effect, because the lattice has no plaquettes\n");
  }
  fmt::print(stderr, "{} {}: {} sites, {} slices, {} walker{}\n",
             output.exists() ? "resuming" : "starting", output.path().string(), config.lattice.ndim,
             config.time.ltrot, record.walkers(), record.walkers() == 1 ? "" : "s");
}

void advance(Backend& backend, RunRecord& record, const OutputFile& output,
             const Stopwatch& started) {
  const RunConfig& run = record.config.run;
  const auto simulation = make_simulation(backend, record);
  Stopwatch since_checkpoint;
  double checkpoint_seconds = 0;
  const auto checkpoint = [&] {
    const Stopwatch writing;
    simulation->store();
    output.replace(results_image(record));
    checkpoint_seconds = writing.seconds();
    since_checkpoint = {};
  };
  if (!output.exists()) checkpoint();

  Progress progress(record);
  double longest_sweep = 0;
  while (record.state.sweeps_done < record.planned_sweeps()) {
    const Stopwatch sweeping;
    double acceptance = 0;
    try {
      acceptance = simulation->sweep();
    } catch (const SolveError& error) {
      checkpoint();
      throw RunError(fmt::format("{} The {} sweeps before this one are saved in {}.", error.what(),
                                 record.state.sweeps_done, output.path().string()));
    }
    const double seconds = sweeping.seconds();
    record.seconds += seconds;
    longest_sweep = std::max(longest_sweep, seconds);
    progress.after_sweep(seconds, acceptance);

    // Twice the time known to be needed, because measuring makes a sweep longer.
    const double next_stop = started.seconds() + 2 * (longest_sweep + checkpoint_seconds);
    const bool stopping = stop_requested || next_stop > run.walltime_seconds.value_or(next_stop) ||
                          record.state.sweeps_done == record.planned_sweeps();
    if (stopping || since_checkpoint.seconds() >= run.checkpoint_seconds) checkpoint();
    if (stopping) return;
  }
}

}  // namespace

RunRecord run_to_file(const Config& config,
                      const std::function<std::unique_ptr<Backend>()>& open_device) {
  const Stopwatch started;
  stop_on_signals();
  const std::unique_ptr<Backend> device = open_device();
  Backend& backend = *device;
  const OutputFile output(config.output);
  RunRecord record = output.exists() ? resumed_run(config) : plan_run(backend, config);
  if (!output.exists()) {
    if (!config.run.start_from.empty()) take_earlier_fields(record);
  } else if (record.state.sweeps_done < record.planned_sweeps()) {
    require_memory(backend, memory_for_run(record.config, record.walkers()), config,
                   "resume it on a device with more");
  } else {
    fmt::print(stderr, "{} is finished; a larger run.sweeps extends it\n", output.path().string());
    return record;
  }
  announce(record, output);
  advance(backend, record, output, started);
  return record;
}

}  // namespace dqmc
