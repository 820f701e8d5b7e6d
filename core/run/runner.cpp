#include "core/run/runner.hpp"

#include <fmt/format.h>

#include "core/io/results_file.hpp"
#include "core/run/memory_plan.hpp"
#include "core/run/opening.hpp"
#include "core/run/progress.hpp"
#include "core/run/simulation.hpp"
#include "core/stats/error_target.hpp"

namespace dqmc {
namespace {

void announce(const RunRecord& record, const OutputFile& output, int ranks, int working_ranks) {
  const Config& config = record.config;
  if (config.model.k != 0 && config.lattice.plaquettes() == 0) {
    fmt::print(stderr, "warning: model.K has no effect, because the lattice has no plaquettes\n");
  }
  if (working_ranks < ranks) {
    fmt::print(stderr, "warning: there are too few walkers for {} ranks, so {} of them only wait\n",
               ranks, ranks - working_ranks);
  }
  fmt::print(stderr, "{} {}: {} sites, {} slices, {} walker{}{}\n",
             output.exists() ? "resuming" : "starting", output.path().string(), config.lattice.ndim,
             config.time.ltrot, record.walkers(), record.walkers() == 1 ? "" : "s",
             ranks > 1 ? fmt::format(" on {} ranks", working_ranks) : "");
}

// Gives the other ranks all that steers a sweep.
void share(const Communicator& world, RunRecord& record) {
  if (world.size() == 1) return;
  std::string yaml = world.leads() ? to_yaml(settings_of(record.config)) : "";
  world.broadcast(yaml);
  if (!world.leads()) record.config = parse_config(yaml, "the leading rank's config");
  world.broadcast_value(record.state.sweeps_done);
  world.broadcast_value(record.state.tuning);
}

// Sweeps and checkpoints, on the ranks that have walkers. Only the leader has the output.
class Runner {
 public:
  Runner(const Job& job, const Communicator& working, RunRecord& record,
         const std::optional<OutputFile>& output)
      : job_{working, job.backend, job.placement, job.deadline},
        record_(record),
        output_(output),
        simulation_(
            make_simulation(job.backend, record, Ranks::of(working, record.config.time_ranks))) {}

  // Returns whether the run is finished.
  bool advance(bool is_new) {
    if (is_new) checkpoint();
    if (record_.planned_sweeps() == 0) return true;
    std::optional<Progress> progress;
    if (output_) progress.emplace(record_);
    while (true) {
      const Stopwatch sweeping;
      const std::optional<double> acceptance = sweep();
      if (!acceptance) return false;
      const double seconds = sweeping.seconds();
      record_.seconds += seconds;
      if (progress) progress->after_sweep(seconds, *acceptance);
      job_.deadline.expect(seconds + checkpoint_seconds_);

      const std::vector<double> votes = job_.world.sum(
          {output_ && is_finished(record_) ? 1.0 : 0.0, job_.deadline.is_near() ? 1.0 : 0.0,
           output_ && checkpoint_is_due() ? 1.0 : 0.0});
      const bool finished = votes[0] > 0;
      const bool ending = finished || votes[1] > 0;
      if (ending || votes[2] > 0) checkpoint();
      if (ending) return finished;
    }
  }

 private:
  // A failed solve is the leader's to report; the others get nothing.
  std::optional<double> sweep() {
    try {
      return simulation_->sweep();
    } catch (const SolveError& error) {
      checkpoint();
      if (!output_) return std::nullopt;
      throw RunError(fmt::format("{} The {} sweeps before this one are saved in {}.", error.what(),
                                 record_.state.sweeps_done, output_->path().string()));
    }
  }

  [[nodiscard]] bool checkpoint_is_due() const {
    // Ten minutes, or what keeps their cost well under 2% of the run.
    const double automatic = std::max(600.0, 100 * checkpoint_seconds_);
    return since_checkpoint_.seconds() >= record_.config.run.checkpoint_seconds.value_or(automatic);
  }

  void checkpoint() {
    const Stopwatch writing;
    simulation_->store();
    if (output_) output_->replace_and_keep(results_image(record_));
    checkpoint_seconds_ = writing.seconds();
    since_checkpoint_ = {};
  }

  Job job_;
  RunRecord& record_;
  const std::optional<OutputFile>& output_;
  std::unique_ptr<Simulation> simulation_;
  Stopwatch since_checkpoint_;
  double checkpoint_seconds_ = 0;
};

}  // namespace

RunEnd run_to_file(const Job& job, const Config& config) {
  const Communicator& world = job.world;
  std::optional<OutputFile> output;
  RunEnd end;
  RunRecord& record = end.record;
  bool is_new = false;
  world.together([&] {
    require_time_ranks(config, world.size());
    if (!world.leads()) return;
    job.deadline.set(config.run.walltime_seconds);
    output.emplace(config.output);
    is_new = !output->exists();
    record = open_run(job.backend, job.placement, config, *output);
    end.finished = !is_new && is_finished(record);
    if (end.finished)
      return fmt::print(
          stderr, "{} is finished; a larger run.sweeps or a smaller run.target_error extends it\n",
          config.output.string());
    require_memory(job.backend, memory_for_run(record.config, record.walkers(), job.placement),
                   config, "resume it on a device with more");
  });
  world.broadcast_value(end.finished);
  if (end.finished) return end;

  end.advanced = true;
  world.broadcast_value(is_new);
  share(world, record);
  const int working_ranks =
      static_cast<int>(std::min<Index>(world.size(), Index{record.walkers()} * config.time_ranks));
  if (output) announce(record, *output, world.size(), working_ranks);
  const bool works = world.rank() < working_ranks;
  const Communicator working = world.split(works ? 0 : 1);
  if (works) end.finished = Runner(job, working, record, output).advance(is_new);
  if (world.size() > 1) world.transport()->wait_quietly();
  world.broadcast_value(end.finished);
  return end;
}

}  // namespace dqmc
