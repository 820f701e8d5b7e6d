#include "core/run/progress.hpp"

#include <fmt/format.h>
#include <unistd.h>

#include <cstdio>

#include "core/base/log.hpp"

namespace dqmc {

std::string clock_time(double seconds) {
  const auto whole = static_cast<Index>(seconds);
  return fmt::format("{}:{:02}:{:02}", whole / 3600, whole / 60 % 60, whole % 60);
}

Progress::Progress() : terminal_(isatty(STDERR_FILENO) == 1) {}

Progress::~Progress() {
  if (terminal_ && shown_) std::fputc('\n', stderr);
}

void Progress::after_sweep(const RunRecord& record, const std::string& status, double seconds,
                           double acceptance) {
  constexpr Index kBarWidth = 20;
  const RunOptions& run = record.config.run;
  const Index done = record.state.sweeps_done;
  const Index planned = record.planned_sweeps();
  const bool warming = done <= run.warmup;
  // The first sweep also sets the walkers up, so the rate begins again with the second.
  if (const std::pair phase(warming, record.walkers());
      std::exchange(phase_, phase) != phase || done <= 2)
    sweeps_ = seconds_ = acceptance_ = 0;
  const bool samples = run.fields_from.empty();
  sweeps_ += samples ? 1 : record.config.measure.every;
  seconds_ += seconds;
  acceptance_ += acceptance;
  const bool phase_ends = done == run.warmup || done == planned;
  // Where it stands for many, its time would say nothing of the others.
  if (done == 1 && !phase_ends && record.config.model.sampler->head_start() > 0) return;
  if (shown_ && !phase_ends && since_shown_.seconds() < (terminal_ ? 0.1 : 30)) return;

  // Until a target has been looked at, the plan is the least that the run may need.
  const bool is_least = warming ? record.requested.run.automatic_warmup || !run.target_error.empty()
                                : status.empty() && !run.target_error.empty() && done < planned;
  const std::string line =
      fmt::format("{} {}/{}, {}{}{}{} left", warming ? "warm-up" : "sweep",
                  warming ? done : done - run.warmup, warming ? run.warmup : run.sweeps,
                  samples ? fmt::format("acceptance {:.2f}, ", acceptance_ / sweeps_) : "",
                  status.empty() ? "" : status + ", ", is_least ? "at least " : "",
                  clock_time(seconds_ / sweeps_ * static_cast<double>(planned - done)));
  if (terminal_) {
    const std::string bar(kBarWidth * done / planned, '#');
    std::fputs(fmt::format("\r[{:.<{}}] {}\x1b[K", bar, kBarWidth, line).c_str(), stderr);
  } else {
    tell("{}", line);
  }
  shown_ = true;
  since_shown_ = {};
}

}  // namespace dqmc
