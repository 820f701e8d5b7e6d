#include "core/run/runner.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/config/remarks.hpp"
#include "core/results/error_target.hpp"
#include "core/run/file_run.hpp"
#include "core/run/ladder.hpp"
#include "core/run/plan.hpp"
#include "core/run/progress.hpp"
#include "core/run/trial_projections.hpp"
#include "core/stats/weighted_bins.hpp"

namespace dqmc {
namespace {

void require_time_ranks(const Config& config, int ranks) {
  if (ranks % config.time_ranks == 0) return;
  throw InputError(fmt::format(
      "{}: parallel.time_ranks: is {}, so mpirun or srun must start a multiple of {} ranks, not {}",
      config.source, config.time_ranks, config.time_ranks, ranks));
}

void announce(const RunRecord& record, const OutputFile& output, int ranks, int working_ranks) {
  const Config& config = record.config;
  for (const std::string& remark : remarks_on(config)) tell("{}", remark);
  for (const std::string& note : record.notes) warn("{}: {}", output.path().string(), note);
  if (record.requested.run.automatic_warmup && config.tunes_density() &&
      config.run.warmup > std::max(kUsualWarmup, record.state.sweeps_done)) {
    tell(
        "note: the warm-up has {} sweeps, to tune mu as precisely as the run measures; for earlier "
        "results, set run.warmup",
        config.run.warmup);
  }
  if (working_ranks < ranks) {
    warn("there are too few walkers for {} ranks, so {} of them only wait", ranks,
         ranks - working_ranks);
  }
  tell("{} {}: {} sites, {} slices, {} walker{}{}", output.exists() ? "resuming" : "starting",
       output.path().string(), config.lattice.ndim, config.time.ltrot, record.walkers(),
       record.walkers() == 1 ? "" : "s",
       ranks > 1 ? fmt::format(" on {} ranks", working_ranks) : "");
}

// At the end of an automatic warm-up, a longer one if the sampler wants it.
std::optional<Index> warmup_to_settle(const RunRecord& record) {
  constexpr Index kLongest = 6400;
  const Config& config = record.config;
  if (!record.requested.run.automatic_warmup || record.state.sweeps_done != config.run.warmup ||
      config.run.warmup >= kLongest)
    return std::nullopt;
  for (const ChainPart* part : config.model.sampler->parts()) {
    if (!part->is_settled(config.algorithm(), record.state, record.walkers()))
      return 2 * config.run.warmup;
  }
  return std::nullopt;
}

// Gives the other ranks all that steers a sweep.
void share(const Communicator& world, RunRecord& record) {
  if (world.size() == 1) return;
  std::string yaml = world.leads() ? to_yaml(settings_of(record.config)) : "";
  world.broadcast(yaml);
  const ChosenTrial* chosen = world.leads() ? record.config.chosen_trial() : nullptr;
  ChosenTrial trial = chosen != nullptr ? *chosen : ChosenTrial{};
  world.broadcast(trial.particles);
  world.broadcast(trial.op);
  if (!world.leads()) {
    record.config = parse_config(yaml, "the leading rank's config");
    if (!trial.particles.empty()) record.config.choose_trial(std::move(trial));
    record.state.fields = record.config.fields();
  }
  world.broadcast_value(record.state.sweeps_done);
  world.broadcast_value(record.state.settling_sweeps);
  for (const StoredNumber& number : stored_numbers(record.config, record.state)) {
    if (const auto* real = std::get_if<double*>(&number.place)) world.broadcast_value(**real);
    if (const auto* whole = std::get_if<std::int64_t*>(&number.place))
      world.broadcast_value(**whole);
  }
}

bool are_finished(const std::deque<OpenRun>& runs) {
  return std::ranges::all_of(runs, is_finished, &OpenRun::record);
}

// Sweeps and checkpoints, on the ranks that have walkers.
class Runner {
 public:
  Runner(const Job& job, const Communicator& working, std::deque<OpenRun>& open)
      : job_{working, job.backend, job.placement, job.deadline},
        open_(open),
        first_(open.front().record) {
    for (OpenRun& run : open)
      simulations_.push_back(&runs_.emplace_back(job.backend, working, run).simulation());
  }

  // Returns whether the runs are finished.
  bool advance(bool is_new) {
    // A signal during the start does not wait for a sweep, which may take minutes.
    const bool is_signalled = job_.world.sum({Deadline::was_signalled() ? 1.0 : 0.0})[0] > 0;
    if (is_new) checkpoint();
    if (first_.planned_sweeps() == 0) return true;
    if (is_signalled) return false;
    std::optional<Progress> progress;
    if (job_.world.leads()) progress.emplace(first_);
    while (true) {
      const Stopwatch sweeping;
      const std::optional<double> acceptance = sweep();
      if (!acceptance) return false;
      const double seconds = sweeping.seconds();
      for (OpenRun& run : open_) run.record.seconds += seconds / static_cast<double>(open_.size());
      if (progress) progress->after_sweep(seconds, *acceptance);
      longest_sweep_ = std::max(longest_sweep_, seconds);
      const Decision decision = decide();
      if (decision.warmup > 0) resume_warmup(decision.warmup);
      if (decision.finished || decision.stopping || decision.saving) checkpoint();
      // The checkpoint may have shown that there is more time than was feared.
      if (decision.finished || (decision.stopping && job_.must_stop())) return decision.finished;
    }
  }

 private:
  struct Decision {
    bool finished;
    bool stopping;
    bool saving;
    Index warmup;  // a longer one to go back to, or 0
  };

  [[nodiscard]] Index longest(std::optional<Index> (*wanted)(const RunRecord&)) const {
    Index warmup = 0;
    for (const OpenRun& run : open_) warmup = std::max(warmup, wanted(run.record).value_or(0));
    return warmup;
  }

  // Any rank may ask to stop; the rest is the leader's to say.
  Decision decide() {
    expect_next_sweep();
    const auto vote = [](bool yes) { return yes ? Index{1} : 0; };
    const bool leads = job_.world.leads();
    const Index unsettled = leads ? longest(warmup_to_settle) : 0;
    const bool finished = leads && unsettled == 0 && are_finished(open_);
    const std::vector<Index> votes = job_.world.sum<Index>(
        {vote(finished), vote(job_.deadline.is_near()),
         vote(leads && runs_.front().clock().is_due(job_.deadline.has_limit())),
         leads && !finished ? std::max(longest(warmup_for_targets), unsettled) : 0});
    return {votes[0] > 0, votes[1] > 0, votes[2] > 0, votes[3]};
  }

  void expect_next_sweep() {
    double seconds = longest_sweep_;
    for (const FileRun& run : runs_) seconds += run.clock().expected_seconds();
    job_.deadline.expect(seconds);
  }

  void resume_warmup(Index warmup) {
    if (job_.world.leads()) {
      tell("{}, so the warm-up goes on to {} sweeps",
           first_.sweeps_after_warmup() > 0 ? "run.target_error needs a more precise mu"
                                            : "the walkers have not settled yet",
           warmup);
    }
    for (FileRun& run : runs_) run.resume_warmup(warmup);
  }

  // A failed solve is the leader's to report; the others get nothing.
  std::optional<double> sweep() {
    try {
      const std::vector<Outcomes> swaps =
          runs_.size() > 1 ? swap_neighbours(simulations_) : std::vector{Outcomes(0)};
      double acceptance = 0;
      for (std::size_t k = 0; k < runs_.size(); ++k) acceptance += runs_[k].sweep(swaps[k]);
      return acceptance / static_cast<double>(runs_.size());
    } catch (const SolveError& error) {
      // Replicas are out of step by now.
      if (runs_.size() == 1) checkpoint();
      if (!job_.world.leads()) return std::nullopt;
      if (runs_.size() > 1)
        throw RunError(fmt::format("{} The replicas keep their last checkpoints.", error.what()));
      throw RunError(fmt::format("{} The {} sweeps before this one are saved in {}.", error.what(),
                                 first_.state.sweeps_done, first_.config.output.string()));
    }
  }

  void checkpoint() {
    for (FileRun& run : runs_) run.checkpoint();
    expect_next_sweep();
  }

  Job job_;
  std::deque<OpenRun>& open_;
  const RunRecord& first_;
  std::deque<FileRun> runs_;
  std::vector<Simulation*> simulations_;
  double longest_sweep_ = 0;
};

// On the leading rank. Returns whether the runs are finished already.
bool prepare(const Job& job, const std::vector<Config>& configs, std::deque<OpenRun>& runs) {
  job.deadline.set(configs.front().run.walltime_seconds);
  open_together(job.backend, job.placement, configs, runs);
  const bool finished = std::ranges::none_of(runs, &OpenRun::is_new) && are_finished(runs);
  for (std::size_t k = 0; k < runs.size(); ++k) {
    OpenRun& run = runs[k];
    if (finished) {
      tell("{} is finished; {}", configs[k].output.string(),
           run.replay ? "it has every field that is saved"
                      : "a larger run.sweeps or a smaller run.target_error extends it");
      continue;
    }
    run.record.config.source = configs[k].source;
    fit_into_memory(job.backend, run.record.config, job.placement,
                    "resume it on a device with more");
  }
  return finished;
}

// Returns whether they are finished.
bool advance_on_all_ranks(const Job& job, std::deque<OpenRun>& runs) {
  const Communicator& world = job.world;
  bool is_new = std::ranges::any_of(runs, &OpenRun::is_new);
  world.broadcast_value(is_new);
  for (OpenRun& run : runs) share(world, run.record);
  const int time_ranks = runs.front().record.config.time_ranks;
  const int working_ranks = static_cast<int>(
      std::min<Index>(world.size(), Index{runs.front().record.walkers()} * time_ranks));
  for (const OpenRun& run : runs) {
    if (run.output) announce(run.record, *run.output, world.size(), working_ranks);
  }
  const bool works = world.rank() < working_ranks;
  const Communicator working = world.split(works ? 0 : 1);
  bool finished = works && Runner(job, working, runs).advance(is_new);
  if (world.size() > 1) world.transport()->wait_quietly();
  world.broadcast_value(finished);
  return finished;
}

}  // namespace

RunEnd run_to_files(const Job& job, const std::vector<Config>& configs) {
  std::deque<OpenRun> runs(configs.size());
  RunEnd end;
  job.world.together([&] {
    require_time_ranks(configs.front(), job.world.size());
    try {
      if (job.world.leads()) end.finished = prepare(job, configs, runs);
    } catch (const StoppedInSearch&) {
      end.began = false;
    }
  });
  job.world.broadcast_value(end.began);
  if (!end.began) return end;
  job.world.broadcast_value(end.finished);
  end.advanced = !end.finished;
  if (end.advanced) end.finished = advance_on_all_ranks(job, runs);
  for (OpenRun& run : runs) {
    RunRecord& record = end.records.emplace_back(std::move(run.record));
    divide_sample_weights(record.observables,
                          mean_sample_weight(record.observables, record.state.bins),
                          record.state.bins);
  }
  return end;
}

}  // namespace dqmc
