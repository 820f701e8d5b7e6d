#include "core/run/point_run.hpp"

#include <fmt/ranges.h>

#include <numeric>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/config/remarks.hpp"
#include "core/results/spin_average.hpp"
#include "core/run/ladder.hpp"
#include "core/run/plan.hpp"
#include "core/run/run_length.hpp"
#include "core/run/trial_projections.hpp"
#include "core/run/turns.hpp"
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
  for (const std::string& note : record.sampled().front().notes)
    warn("{}: {}", output.path().string(), note);
  if (working_ranks < ranks) {
    warn("there are too few walkers for {} ranks, so {} of them only wait", ranks,
         ranks - working_ranks);
  }
  std::vector<int> slices;
  for (const RunRecord& step : record.sampled()) slices.push_back(step.config.time.ltrot);
  const std::optional<int> members = config.sampler.population;
  const std::string chains =
      fmt::format("{} {}{}", record.walkers(), members ? "population" : "walker",
                  record.walkers() == 1 ? "" : "s");
  tell("{} {}: {} sites, {} slices, {}{}{}", output.exists() ? "resuming" : "starting",
       output.path().string(), config.lattice.ndim, fmt::join(slices, " + "), chains,
       members ? fmt::format(" of {} walkers", *members) : "",
       ranks > 1 ? fmt::format(" on {} ranks", working_ranks) : "");
}

template <class T>
void share_number(const Communicator& world, T* number) {
  world.broadcast_value(*number);
}
template <class T>
void share_number(const Communicator& world, StoredNumber::List<T> list) {
  world.broadcast(*list.values);
}

void share_step(const Communicator& world, RunRecord& record) {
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
    if (!number.is_count) std::visit([&](auto place) { share_number(world, place); }, number.place);
  }
}

// Gives the other ranks all that steers a sweep.
void share(const Communicator& world, RunRecord& record) {
  if (world.size() == 1) return;
  std::size_t steps = record.steps.size();
  world.broadcast_value(steps);
  if (!world.leads()) (record = {}).steps.resize(steps);
  for (RunRecord& step : record.sampled()) share_step(world, step);
}

}  // namespace

PointRun::PointRun(const Job& job, const std::vector<Config>& configs)
    : job_(job), open_(configs.size()) {
  bool began = true;
  job.world.together([&] {
    require_time_ranks(configs.front(), job.world.size());
    try {
      if (job.world.leads()) was_finished_ = open(configs);
    } catch (const StoppedInSearch&) {
      began = false;
    }
  });
  job.world.broadcast_value(began);
  if (!began) throw StoppedInSearch();
  job.world.broadcast_value(was_finished_);
  if (!was_finished_) begin();
}

bool PointRun::open(const std::vector<Config>& configs) {
  job_.deadline.set(configs.front().run.walltime_seconds);
  open_together(job_.backend, job_.placement, configs, open_);
  const bool finished = std::ranges::none_of(open_, &OpenRun::is_new) && record().is_finished();
  for (std::size_t k = 0; k < open_.size(); ++k) {
    OpenRun& run = open_[k];
    if (finished) {
      tell("{} is finished; {}", configs[k].output.string(),
           run.replay ? "it has every field that is saved"
                      : "a larger run.sweeps or a smaller run.target_error extends it");
      continue;
    }
    if (!run.is_new)
      fit_into_memory(job_.backend, run.record, job_.placement, "resume it on a device with more");
  }
  return finished;
}

void PointRun::begin() {
  const Communicator& world = job_.world;
  bool is_new = std::ranges::any_of(open_, &OpenRun::is_new);
  world.broadcast_value(is_new);
  for (OpenRun& run : open_) share(world, run.record);
  const int working_ranks = static_cast<int>(
      std::min<Index>(world.size(), Index{record().walkers()} * record().config.time_ranks));
  for (const OpenRun& run : open_) {
    if (run.output) announce(run.record, *run.output, world.size(), working_ranks);
  }
  const bool works = world.rank() < working_ranks;
  working_ = world.split(works ? 0 : 1);
  if (!works) return;
  ensemble_ = ensemble_on(job_.backend, working_);
  put_on_device();
  was_signalled_ = working_.sum({Deadline::was_signalled() ? 1.0 : 0.0})[0] > 0;
  if (is_new) checkpoint();
}

void PointRun::put_on_device() {
  for (OpenRun& run : open_) files_.emplace_back(job_.backend, working_, run);
  share_ = device_share(job_.backend, record().config);
}

bool PointRun::writes(const std::filesystem::path& path) const {
  return std::ranges::any_of(open_, [&](const OpenRun& run) {
    std::error_code absent;
    return std::filesystem::equivalent(path, run.record.config.output, absent);
  });
}

std::vector<RunRecord> PointRun::take_records() {
  files_.clear();
  std::vector<RunRecord> records;
  for (OpenRun& run : open_) {
    RunRecord& record = records.emplace_back(std::move(run.record));
    divide_sample_weights(record.observables,
                          mean_sample_weight(record.observables, record.state.bins),
                          record.state.bins);
  }
  return records;
}

double PointRun::sweep() {
  const ForMembers for_members = [&](Index count, const Ensemble::Job& job) {
    ensemble_->each(count, share_, job);
  };
  std::vector<Simulation*> replicas(runs());
  std::ranges::transform(files_, replicas.begin(),
                         [](FileRun& file) { return &file.simulation(); });
  const std::vector<Outcomes> swaps = swap_neighbours(replicas, for_members);
  const Index steps = members() / runs();
  std::vector<double> acceptances(members());
  for_members(members(), [&](Index k) {
    acceptances[k] = files_[k / steps].sweep(k % steps, swaps[k / steps]);
  });
  return std::reduce(acceptances.begin(), acceptances.end()) / static_cast<double>(members());
}

void PointRun::plan_sweeps(Index sweeps) {
  for (OpenRun& run : open_)
    run.record.change_all([&](RunRecord& own) { own.config.run.sweeps = sweeps; });
}

// On the leading rank, with nothing on the device. Returns false if the memory does not allow it.
bool PointRun::replace_records(Turn turn) {
  std::vector<RunRecord> next;
  try {
    for (const OpenRun& run : open_)
      next.push_back(after_turn(job_.backend, job_.placement, run.record, turn));
  } catch (const InputError& error) {
    warn("the run goes on as it is, since {}", error.what());
    for (OpenRun& run : open_) forgo_turn(run.record, turn);
    return false;
  }
  for (std::size_t k = 0; k < next.size(); ++k) open_[k].record = std::move(next[k]);
  return true;
}

// Returns whether the files must be written at once.
bool PointRun::follow(const Course& course) {
  Turn turn = course.turn;
  working_.broadcast_value(turn);
  if (!course.doubt.empty()) {
    for (OpenRun& run : open_) {
      run.record.sampled().front().notes.push_back(course.doubt);
      // Each finer grid would take as long again, and be as doubtful.
      forgo_turn(run.record, {.refinement = Refinement::kSteps});
    }
  }
  if (course.sweeps) plan_sweeps(*course.sweeps);
  if (course.sweeps || turn.is_made()) status_ = course.status;
  if (!turn.is_made()) return false;
  if (working_.leads()) tell("{}: {}", record().config.output.string(), course.reason);
  const auto samples = static_cast<double>(course.sweeps.value_or(0) * record().walkers());
  bool is_made = true;
  if (turn.needs_new_walkers()) {
    for (FileRun& file : files_) file.store();
    files_.clear();
    if (working_.leads()) is_made = replace_records(turn);
    for (OpenRun& run : open_) share(working_, run.record);
  } else {
    for (FileRun& file : files_) file.resume_warmup(turn.warmup);
  }
  bool is_set_aside = false;
  if (working_.leads() && is_made) {
    plan_sweeps(sweeps_to_plan(record(), samples / record().walkers()));
    for (OpenRun& run : open_) {
      if (!run.output || !std::exchange(run.holds_results, false)) continue;
      tell("note: what it had measured stays in {}", run.output->keep_as_superseded().string());
      is_set_aside = true;
    }
  }
  if (files_.empty()) put_on_device();
  return is_set_aside;
}

void PointRun::average_spins() {
  tell("{}: the direction of the moments turns slowly, so spin_zz and spin_xx are averaged over it",
       record().config.output.string());
  for (OpenRun& run : open_) std::ranges::for_each(run.record.sampled(), begin_to_average_spins);
}

// Any rank may ask to stop; the rest is the leader's to say.
PointRun::Decision PointRun::conclude(double seconds) {
  for (FileRun& file : files_) file.save_field_if_due();
  std::vector<const RunRecord*> records;
  for (OpenRun& run : open_) {
    records.push_back(&run.record);
    for (RunRecord& step : run.record.sampled())
      step.seconds += seconds / static_cast<double>(members());
  }
  const bool leads = working_.leads();
  if (leads && has_slow_spins(records)) average_spins();
  const bool must_write = follow(leads ? steer(records) : Course{});
  const auto vote = [](bool yes) { return yes ? Index{1} : 0; };
  const std::vector<Index> votes = working_.sum<Index>(
      {vote(leads && record().is_finished()), vote(job_.deadline.is_near()),
       vote(must_write || (leads && files_.front().clock().is_due(job_.deadline.has_limit())))});
  return {votes[0] > 0, votes[1] > 0, votes[2] > 0};
}

void PointRun::checkpoint() {
  for (FileRun& file : files_) file.checkpoint();
}

double PointRun::seconds_of_checkpoint() const {
  double seconds = 0;
  for (const FileRun& file : files_) seconds += file.clock().expected_seconds();
  return seconds;
}

}  // namespace dqmc
