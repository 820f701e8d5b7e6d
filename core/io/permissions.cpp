#include "core/io/permissions.hpp"

#include <sys/stat.h>
#include <unistd.h>

#include <tuple>

namespace dqmc {
namespace {

// Whoever may read the files may enter their folder.
mode_t mode_of_folder(mode_t file_mode) {
  return file_mode | (file_mode & (S_IRGRP | S_IROTH)) >> 2U | S_IRWXU;
}

void take_permissions(const struct stat& pattern, const std::filesystem::path& path) {
  struct stat present{};
  if (lstat(path.c_str(), &present) != 0 || S_ISLNK(present.st_mode)) return;
  // Only root may give the owner, and only a member the group.
  if ((present.st_uid != pattern.st_uid || present.st_gid != pattern.st_gid) &&
      lchown(path.c_str(), pattern.st_uid, pattern.st_gid) != 0)
    std::ignore = lchown(path.c_str(), -1, pattern.st_gid);
  mode_t mode = pattern.st_mode & ACCESSPERMS;
  if (S_ISDIR(present.st_mode)) mode = mode_of_folder(mode) | (present.st_mode & S_ISGID);
  if ((present.st_mode & ALLPERMS) != mode) chmod(path.c_str(), mode);
  std::error_code no_folder;
  for (const auto& entry : std::filesystem::directory_iterator(path, no_folder)) {
    if (!entry.is_directory(no_folder)) take_permissions(pattern, entry.path());
  }
}

}  // namespace

void follow_permissions(const std::filesystem::path& pattern, const std::filesystem::path& path) {
  if (struct stat status{}; stat(pattern.c_str(), &status) == 0) take_permissions(status, path);
}

}  // namespace dqmc
