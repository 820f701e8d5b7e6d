#pragma once

#include <filesystem>
#include <span>

namespace dqmc {

// The right to write one file. The lock is the kernel's, so it dies with its process.
class OutputFile {
 public:
  // InputError if the folder can't be written or another process holds the lock.
  explicit OutputFile(const std::filesystem::path& path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  [[nodiscard]] const std::filesystem::path& path() const { return path_; }
  [[nodiscard]] bool exists() const { return std::filesystem::exists(path_); }
  // Whenever the process or the machine stops, the file is the whole old one or the whole new one.
  void replace(std::span<const char> bytes) const;
  // The same, and the old one stays as previous().
  void replace_and_keep(std::span<const char> bytes) const;
  // Goes back to previous(), and returns the name under which the damaged file stays.
  [[nodiscard]] std::filesystem::path restore_previous() const;

  static std::filesystem::path previous(const std::filesystem::path& path);

 private:
  void write_draft(std::span<const char> bytes) const;
  void swap_in(const std::filesystem::path& source) const;
  [[noreturn]] void fail() const;

  std::filesystem::path path_;
  std::filesystem::path target_;  // with links resolved
  std::filesystem::path draft_;
  std::filesystem::path lock_path_;
  int lock_ = -1;
};

}  // namespace dqmc
