#pragma once

#include <functional>
#include <optional>
#include <span>
#include <vector>

#include "core/io/file_lock.hpp"

namespace dqmc {

// The right to write one file, and the files beside it, which follow its permissions.
class OutputFile {
 public:
  // InputError if the folder can't be written or another process holds the lock.
  // A file that is a companion of `results` gets the permissions of that.
  explicit OutputFile(const std::filesystem::path& path, std::filesystem::path results = {});

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool exists() const { return std::filesystem::exists(path_); }

  // Whenever the process or the machine stops, the file is the whole old one or the whole new one,
  // with the old one's permissions. If another run has taken the name, the bytes go to a file
  // beside it, which a RunError names.
  void replace(std::span<const char> bytes);
  // The same, and the old one stays as previous(). The parity is made meanwhile; an empty one
  // removes that file.
  void replace_and_keep(std::span<const char> bytes,
                        const std::function<std::vector<char>()>& make_parity);
  void replace_parity(std::span<const char> bytes);
  // Gives the file a second name, with its parity, and returns that.
  [[nodiscard]] std::filesystem::path keep_as_damaged() const;
  // Makes way for another run: the file moves to the name returned, with its parity and its saved
  // fields. The next one gets its permissions.
  std::filesystem::path keep_as_superseded();
  // Goes back to previous().
  void restore_previous();

  static std::filesystem::path previous(const std::filesystem::path& path);
  static std::filesystem::path parity(const std::filesystem::path& path);
  static std::filesystem::path fields(const std::filesystem::path& path);
  static std::filesystem::path parity_draft(const std::filesystem::path& path);
  // The constructor's checks, without the lock. A missing folder is fine if it `will_be_made`.
  static void require_writable(const std::filesystem::path& path, bool will_be_made);

 private:
  using Version = std::pair<std::uintmax_t, std::filesystem::file_time_type>;

  [[nodiscard]] Version version() const;
  // The file whose permissions count; it may not exist.
  [[nodiscard]] std::filesystem::path pattern() const;
  void pass_on_permissions() const;
  void require_ownership(std::span<const char> bytes);
  // Returns errno, or 0.
  [[nodiscard]] int write(const std::filesystem::path& path, std::span<const char> bytes) const;
  void write_draft(std::span<const char> bytes);
  void swap_in(const std::filesystem::path& source);
  void swap_in_parity(int cause) const;
  [[noreturn]] void fail(int cause) const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // with links resolved
  std::filesystem::path draft_;
  std::filesystem::path results_;
  std::optional<FileLock> lock_;
  Version known_;
};

}  // namespace dqmc
