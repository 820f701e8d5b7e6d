#include "core/run/overwrite.hpp"

#include <deque>

#include "core/base/log.hpp"
#include "core/config/paths.hpp"
#include "core/io/results_file.hpp"
#include "core/io/scan_folder.hpp"
#include "core/run/opening.hpp"
#include "core/run/plan.hpp"
#include "core/run/preflight.hpp"
#include "core/run/replay.hpp"
#include "core/run/sequel.hpp"

namespace dqmc {
namespace {

// Empty if the config cannot resume its output.
std::optional<Index> sweeps_to_resume(const Config& config) {
  if (!std::filesystem::exists(config.output)) return 0;
  for (const auto& path : {config.output, OutputFile::previous(config.output)}) {
    try {
      const RunRecord stored = read_checkpoint(path);
      if (sequel_of(stored, config).kind != Sequel::kResumes) break;
      return stored.state.sweeps_done;
    } catch (const DamagedFile&) {
      continue;
    } catch (const InputError&) {
      break;
    }
  }
  return std::nullopt;
}

// A ladder with a new value cannot go on either.
bool can_resume(const std::vector<Config>& configs) {
  bool has_sweeps = false;
  bool lacks_file = false;
  for (const Config& config : configs) {
    const std::optional<Index> sweeps =
        sweeps_to_resume(config.run.fields_from.empty() ? config : Replay(config).config());
    if (!sweeps) return false;
    has_sweeps = has_sweeps || *sweeps > 0;
    lacks_file = lacks_file || !std::filesystem::exists(config.output);
  }
  return !(has_sweeps && lacks_file);
}

void require_new_start(Backend& backend, Placement placement, const Config& config) {
  for (const std::string& source : {config.run.start_from, config.run.fields_from}) {
    if (std::error_code absent;
        std::filesystem::equivalent(with_home(source), config.output, absent)) {
      throw InputError(fmt::format(
          "{}: the new run reads its fields from this file, so --overwrite cannot replace it; "
          "change -o",
          config.output.string()));
    }
  }
  if (!config.run.fields_from.empty()) return;
  std::ignore = plan_run(backend, config, placement);
  require_trial_state(backend, config);
  if (!config.run.start_from.empty()) require_fitting_start(config, read_start(config).config);
}

void set_aside(OutputFile& output) {
  if (output.exists())
    tell("note: {} is set aside as {}", output.path().string(),
         output.keep_as_superseded().string());
}

}  // namespace

void make_way(Backend& backend, Placement placement, const std::vector<Config>& configs) {
  std::deque<OutputFile> outputs;
  for (const Config& config : configs) outputs.emplace_back(config.output);
  if (can_resume(configs)) return;
  for (const Config& config : configs) require_new_start(backend, placement, config);
  for (OutputFile& output : outputs) set_aside(output);
}

void clear_other_scans(const Study& study) {
  if (!std::filesystem::is_directory(study.folder())) return;
  const PointSettings first = point_settings(study.point(0));
  for (const PointSettings& point : points_in(study.folder(), SIZE_MAX)) {
    if (!mixture_of_scans({first, point}, [&](const std::string& key) { return study.sets(key); }))
      continue;
    OutputFile output(point.name);
    set_aside(output);
  }
}

}  // namespace dqmc
