#include "core/base/host_memory.hpp"

#include <sys/resource.h>
#include <unistd.h>

#include <algorithm>
#include <filesystem>
#include <fstream>
#include <string>

namespace dqmc {

double free_host_bytes() {
  rlimit address_space{};
  getrlimit(RLIMIT_AS, &address_space);
  auto bytes = static_cast<double>(address_space.rlim_cur);

  std::ifstream meminfo("/proc/meminfo");
  for (std::string word; meminfo >> word;) {
    double kibibytes = 0;
    if (word == "MemAvailable:" && meminfo >> kibibytes) bytes = std::min(bytes, 1024 * kibibytes);
  }

  // Slurm and containers set their limit on a cgroup above the process's own.
  std::ifstream membership("/proc/self/cgroup");
  for (std::string line; std::getline(membership, line);) {
    if (!line.starts_with("0::/")) continue;
    std::filesystem::path group = "/sys/fs";
    for (const auto& part : std::filesystem::path("cgroup" + line.substr(3))) {
      group /= part;
      double limit = 0;
      if (std::ifstream(group / "memory.max") >> limit) bytes = std::min(bytes, limit);
    }
  }
  return bytes;
}

double resident_host_bytes() {
  double mapped_pages = 0;
  double resident_pages = 0;
  std::ifstream("/proc/self/statm") >> mapped_pages >> resident_pages;
  return resident_pages * static_cast<double>(sysconf(_SC_PAGESIZE));
}

}  // namespace dqmc
