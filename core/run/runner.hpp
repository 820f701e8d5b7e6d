#pragma once

#include "core/parallel/ranks.hpp"
#include "core/results/run_record.hpp"
#include "core/run/deadline.hpp"

namespace dqmc {

// What the runs of one start of the program share.
struct Job {
  Communicator world;
  Backend& backend;
  Placement placement;
  Deadline& deadline;

  // Collective, and the same on every rank.
  [[nodiscard]] bool must_stop() const {
    return world.sum({deadline.is_near() ? 1.0 : 0.0})[0] > 0;
  }
};

struct RunEnd {
  bool began = true;  // if not, there are no records
  bool finished = false;
  bool advanced = false;           // by this call
  std::vector<RunRecord> records;  // on the leading rank, what the files hold
};

// Starts, resumes or extends the run in config.output, or all replicas of a ladder, until that is
// finished or the deadline is near. Collective.
RunEnd run_to_files(const Job& job, const std::vector<Config>& configs);

}  // namespace dqmc
