#include "core/config/paths.hpp"

#include <pwd.h>
#include <unistd.h>

#include <algorithm>
#include <cstdlib>

namespace dqmc {

std::string with_home(const std::string& path) {
  if (!path.starts_with('~')) return path;
  const std::size_t end = std::min(path.find('/'), path.size());
  const std::string user = path.substr(1, end - 1);
  if (const char* home = std::getenv("HOME"); home != nullptr && user.empty())
    return home + path.substr(end);
  const passwd* account = user.empty() ? getpwuid(getuid()) : getpwnam(user.c_str());
  return account != nullptr ? account->pw_dir + path.substr(end) : path;
}

}  // namespace dqmc
