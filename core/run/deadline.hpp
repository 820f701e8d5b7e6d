#pragma once

#include <optional>

#include "core/base/stopwatch.hpp"

namespace dqmc {

// When this start of the program must stop: at a signal, or before its time is up. From its
// construction on, the signals no longer end the process, and nor does a closed pipe.
class Deadline {
 public:
  Deadline();

  // The end of the Slurm job, if there is one, applies too.
  void set(std::optional<double> walltime_seconds);
  // How long the next sweep and a checkpoint may take.
  void expect(double seconds) { needed_ = seconds; }
  [[nodiscard]] bool has_limit() const { return limit_.has_value(); }
  [[nodiscard]] bool is_near() const;
  [[nodiscard]] static bool was_signalled();

 private:
  Stopwatch started_;
  std::optional<double> limit_;
  double needed_ = 0;
};

}  // namespace dqmc
