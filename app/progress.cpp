#include <fmt/format.h>

#include "app/commands.hpp"
#include "core/config/study.hpp"
#include "core/io/results_file.hpp"

namespace dqmc {
namespace {

// A damaged file has none; `run` deals with it.
Index sweeps_saved(const std::filesystem::path& file) {
  try {
    return std::filesystem::exists(file) ? Hdf5Reader(file).scalar<Index>("/state/sweeps_done") : 0;
  } catch (const DamagedFile&) {
    return 0;
  }
}

}  // namespace

ExitStatus progress_command(const Arguments& arguments) {
  const Study study(arguments.config, arguments.overrides, arguments.output);
  Index saved = 0;
  Index planned = 0;
  const std::vector<Index> numbers = study.chosen(arguments.point);
  for (const Index number : numbers) {
    const Config config = study.point(number);
    saved += sweeps_saved(config.output);
    planned += config.run.warmup + config.run.sweeps;
  }
  fmt::print("{} of {} sweeps in {} point{}\n", saved, planned, numbers.size(),
             numbers.size() == 1 ? "" : "s");
  return kFinished;
}

}  // namespace dqmc
