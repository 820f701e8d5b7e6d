#include "core/io/file_lock.hpp"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <array>
#include <cerrno>
#include <condition_variable>
#include <csignal>
#include <cstring>
#include <fstream>
#include <random>

#include "core/base/error.hpp"
#include "core/base/log.hpp"

namespace dqmc {
namespace {

constexpr std::chrono::seconds kBeat{2};

std::string host_name() {
  std::array<char, 256> name{};
  gethostname(name.data(), name.size() - 1);
  return name.data();
}

// The lock file's one line.
struct Holder {
  explicit Holder(const std::filesystem::path& path) {
    std::ifstream(path) >> process >> token >> beats >> host;
  }

  long process = 0;
  std::string token;
  long beats = 0;
  std::string host;
};

bool is_same_file(int descriptor, const std::filesystem::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

// One on another node can only be watched.
bool has_living_holder(const std::filesystem::path& path) {
  constexpr int kLooks = 35;
  const Holder first(path);
  if (first.process <= 0) return false;
  if (first.host == host_name() && kill(static_cast<pid_t>(first.process), 0) != 0 &&
      errno == ESRCH) {
    return false;
  }
  for (int look = 0; look < kLooks; ++look) {
    std::this_thread::sleep_for(std::chrono::milliseconds(kBeat) / 10);
    const Holder now(path);
    if (now.token != first.token || now.beats != first.beats) return !now.token.empty();
  }
  return false;
}

}  // namespace

FileLock::FileLock(std::filesystem::path path, const std::string& output)
    : path_(std::move(path)), holder_(fmt::format("{:08x}", std::random_device()())) {
  try {
    while (!try_to_take(output)) close(descriptor_);
  } catch (const InputError&) {
    close(descriptor_);
    throw;
  }
  if (!is_writable_) return;
  beat(0);
  pulse_ = std::jthread([this](const std::stop_token& stop) {
    std::mutex mutex;
    std::unique_lock lock(mutex);
    std::condition_variable_any ending;
    const auto has_ended = [&] { return stop.stop_requested(); };
    for (unsigned count = 1; !ending.wait_for(lock, stop, kBeat, has_ended); ++count) {
      if (is_held()) beat(count);
    }
  });
}

bool FileLock::try_to_take(const std::string& output) {
  descriptor_ = open(path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, DEFFILEMODE);
  is_writable_ = descriptor_ >= 0;
  const int cause = errno;
  if (!is_writable_) descriptor_ = open(path_.c_str(), O_RDONLY | O_CLOEXEC);
  if (descriptor_ < 0) {
    struct stat status{};
    if (cause != EACCES || stat(path_.c_str(), &status) != 0)
      throw InputError(fmt::format("{}: cannot be written: {}", output, std::strerror(cause)));
    throw InputError(
        fmt::format("{}: its lock {} is another user's and cannot be read; remove that "
                    "if their job has ended",
                    output, path_.string()));
  }
  const bool is_taken = flock(descriptor_, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;
  if (is_taken || has_living_holder(path_))
    throw InputError(fmt::format("{}: another dqmc is writing this file", output));
  // The last holder removes the lock file, so what was locked may no longer be what is named.
  if (!is_same_file(descriptor_, path_)) return false;
  // Another user's is replaced where the folder allows it, and is otherwise held as it is.
  return is_writable_ || unlink(path_.c_str()) != 0;
}

void FileLock::beat(unsigned count) const {
  const std::string line =
      fmt::format("{:10} {} {:10} {}\n", getpid(), holder_, count, host_name());
  // A full disk is reported by the checkpoint.
  std::ignore = pwrite(descriptor_, line.data(), line.size(), 0);
}

bool FileLock::is_held() const {
  if (!is_same_file(descriptor_, path_)) return false;
  const std::string token = Holder(path_).token;
  return !is_writable_ || token == holder_ || token.empty();
}

FileLock::~FileLock() {
  pulse_ = {};
  if (is_held()) unlink(path_.c_str());
  close(descriptor_);
}

}  // namespace dqmc
