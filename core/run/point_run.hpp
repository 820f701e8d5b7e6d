#pragma once

#include "core/run/file_run.hpp"
#include "core/run/job.hpp"
#include "core/run/steering.hpp"

namespace dqmc {

// One point of a scan on its way: a run, or the replicas of a ladder, which go on only together.
// Every call is collective.
class PointRun {
 public:
  struct Decision {
    bool is_finished;
    bool must_stop;
    bool is_due;  // a checkpoint
  };

  // Opens the runs in their outputs, or new ones, and puts them on the device unless they are
  // finished. Throws StoppedInSearch.
  PointRun(const Job& job, const std::vector<Config>& configs);

  [[nodiscard]] bool was_finished() const { return was_finished_; }
  // The first run's, or that of its first step. Only the leading rank has all of it.
  [[nodiscard]] const RunRecord& record() const { return open_.front().record.sampled().front(); }
  // The first run's, with its limits, on the leading rank.
  [[nodiscard]] const Config& config() const { return open_.front().record.config; }
  [[nodiscard]] Index runs() const { return std::ssize(open_); }
  // The batches of walkers: the steps of all runs.
  [[nodiscard]] Index members() const {
    return runs() * std::ssize(open_.front().record.sampled());
  }
  // How near its targets are, in words.
  [[nodiscard]] const std::string& status() const { return status_; }
  [[nodiscard]] bool writes(const std::filesystem::path& path) const;
  // What the files hold.
  std::vector<RunRecord> take_records();

  // The ranks that have walkers, if this is one of them. The rest is for those alone.
  [[nodiscard]] const Communicator* working() const { return files_.empty() ? nullptr : &working_; }
  // Whether a signal came before its first checkpoint.
  [[nodiscard]] bool was_signalled() const { return was_signalled_; }
  // It may be the job of an Ensemble's member. Returns the fraction of updates accepted.
  double sweep();
  // After a sweep that took so long. It may change its course.
  Decision conclude(double seconds);
  void checkpoint();
  [[nodiscard]] double seconds_of_checkpoint() const;

 private:
  // On the leading rank. Returns whether the runs are finished already.
  bool open(const std::vector<Config>& configs);
  void begin();
  void put_on_device();
  bool follow(const Course& course);
  void average_spins();
  bool replace_records(Turn turn);
  void plan_sweeps(Index sweeps);

  const Job& job_;
  std::deque<OpenRun> open_;
  bool was_finished_ = false;
  bool was_signalled_ = false;
  Communicator working_;
  std::deque<FileRun> files_;
  std::unique_ptr<Ensemble> ensemble_;
  double share_ = 1;  // of the device, for each run
  std::string status_;
};

}  // namespace dqmc
