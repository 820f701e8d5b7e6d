#include "core/run/deadline.hpp"

#include <algorithm>
#include <array>
#include <atomic>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <ctime>

#include "core/config/words.hpp"

namespace dqmc {
namespace {

std::atomic<bool> signalled = false;

// A second Ctrl-C ends the program at once. Schedulers repeat their signals, so theirs don't, and
// `timeout` sends SIGINT twice in one instant, which counts as once.
void note_signal(int signal) {
  constexpr double kInstant = 0.25;
  static std::atomic<double> first_interrupt = 0;
  signalled = true;
  if (signal != SIGINT) return;
  timespec time{};
  clock_gettime(CLOCK_MONOTONIC, &time);
  const double now = static_cast<double>(time.tv_sec) + 1e-9 * static_cast<double>(time.tv_nsec);
  double first = 0;
  if (first_interrupt.compare_exchange_strong(first, now) || now - first < kInstant) return;
  std::signal(SIGINT, SIG_DFL);
  std::raise(SIGINT);
}

// From squeue's [days-][hours:]minutes:seconds.
std::optional<double> seconds_from_squeue() {
  // NOLINTNEXTLINE(*-command-processor, cert-env33-c): the shell only expands the quoted number
  std::FILE* pipe = popen(R"(timeout 20 squeue -h -o '%A %L' -j "$SLURM_JOB_ID" 2>/dev/null)", "r");
  if (pipe == nullptr) return std::nullopt;
  std::optional<double> seconds;
  for (std::array<char, 80> line{}; std::fgets(line.data(), line.size(), pipe) != nullptr;) {
    // The last task of an array has the array's own number, so squeue lists the others too.
    const std::vector<std::string> words = split(line.data(), " -:\n");
    if (words.size() < 3 || words.size() > 5 || words[0] != std::getenv("SLURM_JOB_ID")) continue;
    constexpr std::array kUnits{1, 60, 3600, 86400};
    seconds = 0;
    for (std::size_t k = 1; k < words.size(); ++k)
      *seconds += kUnits.at(k - 1) * parse_number(words[words.size() - k]).value_or(0);
  }
  pclose(pipe);
  return seconds;
}

// Slurm has set SLURM_JOB_END_TIME since 23.02.
std::optional<double> seconds_left_in_job() {
  if (const char* end = std::getenv("SLURM_JOB_END_TIME")) {
    if (const auto time = parse_number(end)) return *time - static_cast<double>(std::time(nullptr));
  }
  return std::getenv("SLURM_JOB_ID") != nullptr ? seconds_from_squeue() : std::nullopt;
}

}  // namespace

Deadline::Deadline() {
  // A write then fails, and its caller decides.
  for (const int signal : {SIGPIPE, SIGXFSZ}) std::signal(signal, SIG_IGN);
  for (const int signal : {SIGINT, SIGTERM, SIGUSR1, SIGUSR2, SIGHUP, SIGXCPU}) {
    struct sigaction action{};
    sigaction(signal, nullptr, &action);
    if (signal == SIGHUP && action.sa_handler == SIG_IGN) continue;  // nohup
    action.sa_handler = note_signal;
    action.sa_flags = SA_RESTART;
    sigaction(signal, &action, nullptr);
  }
}

void Deadline::set(std::optional<double> walltime_seconds) {
  // For the job's script to requeue it.
  constexpr double kMargin = 10;
  static const std::optional<double> kJobEnd = [&]() -> std::optional<double> {
    const std::optional<double> left = seconds_left_in_job();
    if (!left) return std::nullopt;
    return started_.seconds() + *left - kMargin;
  }();
  limit_ =
      walltime_seconds ? std::min(*walltime_seconds, kJobEnd.value_or(*walltime_seconds)) : kJobEnd;
}

bool Deadline::was_signalled() { return signalled; }

// Twice the time known to be needed, because measuring makes a sweep longer.
bool Deadline::is_near() const {
  return signalled || (limit_ && started_.seconds() + 2 * needed_ > *limit_);
}

}  // namespace dqmc
