#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/io/checkpoint.hpp"
#include "core/io/scan_folder.hpp"

namespace dqmc {
namespace {

std::vector<std::filesystem::path> files_to_repair(const std::vector<std::string>& paths) {
  std::vector<std::filesystem::path> files;
  for (const std::string& path : paths) {
    const auto named = std::filesystem::is_directory(path)
                           ? results_in(path)
                           : std::vector<std::filesystem::path>{path};
    if (named.empty()) throw InputError(path + ": this folder has no results files");
    files.insert(files.end(), named.begin(), named.end());
  }
  return files;
}

}  // namespace

// One file that is beyond repair does not keep the others from it.
ExitStatus repair_command(const Arguments& arguments) {
  const Device device = open_device(arguments.device);
  ExitStatus status = kFinished;
  for (const auto& file : files_to_repair(arguments.results)) {
    try {
      fmt::print("{}\n", repair(*device.backend, file));
    } catch (const InputError& error) {
      tell("dqmc: error: {}", error.what());
      status = kBadInput;
    }
  }
  return status;
}

}  // namespace dqmc
