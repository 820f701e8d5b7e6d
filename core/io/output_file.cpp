#include "core/io/output_file.hpp"

#include <fcntl.h>
#include <fmt/format.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include <cerrno>
#include <cstdio>
#include <cstring>

#include "core/base/error.hpp"

namespace dqmc {
namespace {

constexpr mode_t kEveryone = 0666;

bool is_same_file(int descriptor, const std::filesystem::path& path) {
  struct stat held{};
  struct stat named{};
  return fstat(descriptor, &held) == 0 && stat(path.c_str(), &named) == 0 &&
         held.st_ino == named.st_ino;
}

bool write_and_sync(const std::filesystem::path& path, std::span<const char> bytes) {
  std::FILE* file = std::fopen(path.c_str(), "wb");
  if (file == nullptr) return false;
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  return std::fclose(file) == 0 && written;
}

}  // namespace

OutputFile::OutputFile(const std::filesystem::path& path)
    : path_(path),
      target_(std::filesystem::weakly_canonical(std::filesystem::absolute(path))),
      draft_(target_.string() + ".dqmc-tmp"),
      lock_path_(target_.string() + ".dqmc-lock") {
  if (exists() && !std::filesystem::is_regular_file(target_)) {
    throw InputError(fmt::format("{}: the output must be a plain file", path.string()));
  }
  // The last holder removes the lock file, so what was locked may no longer be what is named.
  while (lock_ < 0 || !is_same_file(lock_, lock_path_)) {
    if (lock_ >= 0) close(lock_);
    lock_ = open(lock_path_.c_str(), O_RDWR | O_CREAT | O_CLOEXEC, kEveryone);
    if (lock_ < 0) {
      throw InputError(
          fmt::format("{}: cannot be written: {}", path.string(), std::strerror(errno)));
    }
    if (flock(lock_, LOCK_EX | LOCK_NB) == 0) continue;
    const int cause = errno;
    if (cause == EWOULDBLOCK) {
      close(lock_);
      throw InputError(fmt::format("{}: another dqmc is writing this file", path.string()));
    }
    fmt::print(stderr, "warning: {}: cannot be locked ({}), so start only one job on it\n",
               path.string(), std::strerror(cause));
    break;
  }
}

OutputFile::~OutputFile() {
  unlink(lock_path_.c_str());
  close(lock_);
}

std::filesystem::path OutputFile::previous(const std::filesystem::path& path) {
  return std::filesystem::weakly_canonical(path).string() + ".dqmc-previous";
}

void OutputFile::fail() const {
  const int cause = errno;
  unlink(draft_.c_str());
  throw RunError(fmt::format("{}: cannot be written: {}. Any earlier state is still there.",
                             path_.string(), std::strerror(cause)));
}

void OutputFile::write_draft(std::span<const char> bytes) const {
  if (!write_and_sync(draft_, bytes)) fail();
}

void OutputFile::swap_in(const std::filesystem::path& source) const {
  if (std::rename(source.c_str(), target_.c_str()) != 0) fail();
  // Makes the new name durable. Without it the old state may come back, which is whole too.
  const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  fsync(folder);
  close(folder);
}

void OutputFile::replace(std::span<const char> bytes) const {
  write_draft(bytes);
  swap_in(draft_);
}

// A second name for the old file, so that the target's own never stands empty.
void OutputFile::replace_and_keep(std::span<const char> bytes) const {
  write_draft(bytes);
  const std::filesystem::path kept = previous(target_);
  unlink(kept.c_str());
  if (link(target_.c_str(), kept.c_str()) != 0 && errno != ENOENT) {
    fmt::print(stderr, "warning: {}: the checkpoint before cannot be kept: {}\n", path_.string(),
               std::strerror(errno));
  }
  swap_in(draft_);
}

std::filesystem::path OutputFile::restore_previous() const {
  std::filesystem::path aside = target_.string() + ".dqmc-damaged";
  for (int number = 2; link(target_.c_str(), aside.c_str()) != 0; ++number) {
    if (errno != EEXIST) fail();
    aside = fmt::format("{}.dqmc-damaged-{}", target_.string(), number);
  }
  swap_in(previous(target_));
  return aside;
}

}  // namespace dqmc
