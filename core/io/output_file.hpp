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

 private:
  std::filesystem::path path_;
  std::filesystem::path target_;  // with links resolved
  std::filesystem::path lock_path_;
  int lock_ = -1;
};

}  // namespace dqmc
