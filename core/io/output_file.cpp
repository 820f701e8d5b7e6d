#include "core/io/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <future>
#include <random>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/io/permissions.hpp"

namespace dqmc {
namespace {

namespace fs = std::filesystem;

// Also through a link to a file that does not exist yet.
fs::path resolved(const fs::path& path) {
  constexpr int kMostLinks = 40;
  fs::path target = fs::absolute(path);
  std::error_code error;
  for (int link = 0; link < kMostLinks && fs::is_symlink(target, error); ++link)
    target = target.parent_path() / fs::read_symlink(target);
  target = fs::weakly_canonical(target, error);
  if (error)
    throw InputError(fmt::format("{}: cannot be reached: {}", path.string(), error.message()));
  if (fs::exists(target) && !fs::is_regular_file(target))
    throw InputError(fmt::format("{}: must be a plain file", path.string()));
  return target;
}

fs::path beside(const fs::path& target, const std::string& kind) {
  return target.string() + ".dqmc-" + kind;
}

// Of the files that are set aside, from 1.
fs::path numbered(const fs::path& target, const std::string& kind, int number) {
  return beside(target, number == 1 ? kind : fmt::format("{}-{}", kind, number));
}

// Up to the first number that is free.
std::vector<fs::path> files_set_aside(const fs::path& target, const std::string& kind) {
  std::vector<fs::path> files;
  std::error_code absent;
  for (int number = 1; fs::exists(numbered(target, kind, number), absent); ++number)
    files.push_back(numbered(target, kind, number));
  return files;
}

std::string unique_word() { return fmt::format("{:08x}", std::random_device()()); }

}  // namespace

OutputFile::OutputFile(const fs::path& path, fs::path results)
    : path_(path),
      target_(resolved(path)),
      draft_(beside(target_, "tmp")),
      results_(std::move(results)),
      lock_(std::in_place, beside(target_, "lock"), path.string()),
      known_(version()) {
  pass_on_permissions();
}

fs::path OutputFile::previous(const fs::path& path) { return beside(resolved(path), "previous"); }
fs::path OutputFile::parity(const fs::path& path) { return beside(resolved(path), "parity"); }
fs::path OutputFile::fields(const fs::path& path) { return beside(resolved(path), "fields"); }
fs::path OutputFile::parity_draft(const fs::path& path) {
  return beside(resolved(path), "parity-tmp");
}

void OutputFile::require_writable(const fs::path& path, bool will_be_made) {
  const fs::path target = resolved(path);
  fs::path folder = target.parent_path();
  while (will_be_made && !fs::exists(folder)) folder = folder.parent_path();
  const fs::path probe = beside(folder / target.filename(), unique_word());
  const int descriptor = open(probe.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, S_IRUSR);
  if (descriptor < 0)
    throw InputError(fmt::format("{}: cannot be written: {}", path.string(), std::strerror(errno)));
  close(descriptor);
  unlink(probe.c_str());
}

OutputFile::Version OutputFile::version() const {
  std::error_code absent;
  return {fs::file_size(target_, absent), fs::last_write_time(target_, absent)};
}

fs::path OutputFile::pattern() const {
  if (!results_.empty()) return results_;
  if (fs::exists(target_)) return target_;
  const std::vector<fs::path> earlier = files_set_aside(target_, "superseded");
  return earlier.empty() ? target_ : earlier.back();
}

void OutputFile::pass_on_permissions() const {
  const fs::path source = pattern();
  const auto with_companions = [&](const fs::path& file) {
    follow_permissions(source, file);
    for (const char* kind : {"lock", "previous", "parity", "fields"})
      follow_permissions(source, beside(file, kind));
  };
  with_companions(target_);
  if (!fs::exists(target_)) return;
  for (const char* kind : {"damaged", "superseded"})
    std::ranges::for_each(files_set_aside(target_, kind), with_companions);
}

// A lock file that was merely removed is made again, unless another run has been there since.
void OutputFile::require_ownership(std::span<const char> bytes) {
  if (lock_ && lock_->is_held()) return;
  try {
    lock_.emplace(beside(target_, "lock"), path_.string());
    if (!fs::exists(target_) || version() == known_) return;
  } catch (const InputError& error) {
    warn("{}", error.what());
  }
  lock_.reset();
  const fs::path refuge = beside(target_, "displaced-" + unique_word());
  const int cause = write(refuge, bytes);
  throw RunError(fmt::format(
      "{}: this job has lost its lock on that name, so it leaves the file alone and stops; its own "
      "state {}",
      path_.string(),
      cause == 0 ? "is in " + refuge.string()
                 : std::string("cannot be saved: ") + std::strerror(cause)));
}

// Never into a plain file that exists, which may be another user's or still open in another job.
int OutputFile::write(const fs::path& path, std::span<const char> bytes) const {
  std::error_code ignored;
  if (fs::is_regular_file(path, ignored)) unlink(path.c_str());
  std::FILE* file = std::fopen(path.c_str(), fs::exists(path, ignored) ? "wb" : "wbx");
  if (file == nullptr) return errno;
  follow_permissions(pattern(), path);
  const bool written = std::fwrite(bytes.data(), 1, bytes.size(), file) == bytes.size() &&
                       std::fflush(file) == 0 && fsync(fileno(file)) == 0;
  const int cause = written ? 0 : errno;
  return std::fclose(file) != 0 && written ? errno : cause;
}

void OutputFile::fail(int cause) const {
  unlink(draft_.c_str());
  throw RunError(fmt::format("{}: cannot be written: {}. Any earlier state is still there.",
                             path_.string(), std::strerror(cause)));
}

void OutputFile::write_draft(std::span<const char> bytes) {
  const int cause = write(draft_, bytes);
  require_ownership(bytes);
  if (cause != 0) fail(cause);
}

void OutputFile::swap_in(const fs::path& source) {
  if (std::rename(source.c_str(), target_.c_str()) != 0) fail(errno);
  known_ = version();
  // Makes the new name durable. Without it the old state may come back, which is whole too.
  const int folder = open(target_.parent_path().c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC);
  fsync(folder);
  close(folder);
}

void OutputFile::replace(std::span<const char> bytes) {
  require_ownership(bytes);
  write_draft(bytes);
  swap_in(draft_);
}

// The file is whole without its parity, so that never stops a run.
void OutputFile::swap_in_parity(int cause) const {
  const fs::path draft = parity_draft(target_);
  if (cause == 0 && std::rename(draft.c_str(), parity(target_).c_str()) == 0) return;
  warn("{}: its parity cannot be written: {}", path_.string(),
       std::strerror(cause != 0 ? cause : errno));
  unlink(draft.c_str());
}

void OutputFile::replace_parity(std::span<const char> bytes) {
  swap_in_parity(write(parity_draft(target_), bytes));
}

void OutputFile::replace_and_keep(std::span<const char> bytes,
                                  const std::function<std::vector<char>()>& make_parity) {
  require_ownership(bytes);
  std::future<std::optional<int>> parity_written =
      std::async(std::launch::async, [&]() -> std::optional<int> {
        const std::vector<char> own = make_parity();
        if (own.empty()) return std::nullopt;
        return write(parity_draft(target_), own);
      });
  write_draft(bytes);
  const std::optional<int> parity_cause = parity_written.get();
  // A second name for the old file, so that the target's own never stands empty.
  const fs::path kept = previous(target_);
  unlink(kept.c_str());
  if (link(target_.c_str(), kept.c_str()) != 0 && errno != ENOENT)
    warn("{}: the checkpoint before cannot be kept: {}", path_.string(), std::strerror(errno));
  swap_in(draft_);
  if (parity_cause != 0) unlink(parity(target_).c_str());
  if (parity_cause) swap_in_parity(*parity_cause);
  pass_on_permissions();
}

fs::path OutputFile::keep_as_damaged() const {
  fs::path aside = numbered(target_, "damaged",
                            static_cast<int>(files_set_aside(target_, "damaged").size()) + 1);
  // Not every file system has hard links, and another user's file may not be linked to.
  const auto duplicate = [](const fs::path& from, const fs::path& to) {
    std::error_code error;
    fs::remove(to, error);
    if (link(from.c_str(), to.c_str()) != 0) fs::copy_file(from, to, error);
    return error.value();
  };
  if (const int cause = duplicate(target_, aside); cause != 0) fail(cause);
  duplicate(parity(target_), parity(aside));
  return aside;
}

fs::path OutputFile::keep_as_superseded() {
  const bool has_fields = fs::exists(fields(target_));
  fs::path aside;
  for (int number = 1;; ++number) {
    aside = numbered(target_, "superseded", number);
    if (!fs::exists(aside) && !(has_fields && fs::exists(fields(aside)))) break;
  }
  // The file goes last, so that a job that is killed here leaves no fields in a new run's way.
  if (has_fields && std::rename(fields(target_).c_str(), fields(aside).c_str()) != 0) fail(errno);
  std::rename(parity(target_).c_str(), parity(aside).c_str());
  if (std::rename(target_.c_str(), aside.c_str()) != 0) fail(errno);
  // It may be all that is left of a damaged file.
  std::rename(previous(target_).c_str(), previous(aside).c_str());
  known_ = version();
  return fs::is_symlink(path_) ? aside : path_.parent_path() / aside.filename();
}

void OutputFile::restore_previous() {
  swap_in(previous(target_));
  unlink(parity(target_).c_str());
}

}  // namespace dqmc
