#include "core/run/preflight.hpp"

#include <fmt/format.h>

#include "core/config/paths.hpp"
#include "core/io/results_file.hpp"
#include "core/run/opening.hpp"
#include "core/run/sequel.hpp"
#include "core/stabilize/trial_orbitals.hpp"

namespace dqmc {
namespace {

std::filesystem::path full_path(const std::filesystem::path& path) {
  return std::filesystem::absolute(path).lexically_normal();
}

}  // namespace

void Preflight::add(Index number, const Config& config) {
  OutputFile::require_writable(config.output, study_.is_scan());
  if (study_.is_scan() && std::filesystem::is_directory(study_.folder()))
    points_.push_back(point_settings(config));
  if (std::filesystem::exists(config.output)) {
    compare_output(number - number % study_.replicas(), config);
  } else if (!config.run.start_from.empty()) {
    require_start(config);
  }
  outputs_.emplace(full_path(config.output), number);
}

// A point may start from an earlier one, as when cooling step by step.
void Preflight::require_start(const Config& config) {
  if (const std::string& name = config.run.start_from; name != start_name_) {
    const auto earlier = outputs_.find(full_path(with_home(name)));
    start_ = earlier != outputs_.end() ? study_.point(earlier->second) : read_start(config).config;
    start_name_ = name;
  }
  if (start_) require_fitting_start(config, *start_);
}

void Preflight::compare_output(Index ladder, const Config& config) {
  begun_.insert(ladder);
  const std::string name = config.output.string();
  try {
    const RunRecord stored = read_configs(config.output);
    const auto [kind, changes] = sequel_of(stored, config);
    if (kind == Sequel::kResumes) return;
    if (overwrites_) {
      superseded_.push_back(fmt::format("{} would be set aside, for {}", name, changes));
    } else if (kind == Sequel::kBeginsAgain) {
      superseded_.push_back(
          fmt::format("{} would begin again from its last fields, for {}", name, changes));
    } else if (kind == Sequel::kIsOtherRun) {
      refusals_.emplace(ladder, refusal_of_other_run(stored, config));
      if (auto point = point_in(config.output); point && study_.is_scan())
        points_.push_back(std::move(*point));
    }
  } catch (const DamagedFile&) {
    return;  // the run may go on from the checkpoint before
  } catch (const InputError& error) {
    if (!overwrites_)
      refusals_.emplace(ladder, fmt::format("{}. It is left as it is; change -o, or {}.",
                                            error.what(), kOverwriteAdvice));
  }
}

std::map<Index, std::string> Preflight::points_to_pass() const {
  // Every run checks this, so a few of the files stand for all.
  constexpr std::size_t kFilesCompared = 8;
  if (!points_.empty() && !(overwrites_ && study_.is_whole())) {
    std::vector<PointSettings> points = points_in(study_.folder(), kFilesCompared);
    std::erase_if(points, [&](const PointSettings& point) {
      return overwrites_ && outputs_.contains(full_path(point.name));
    });
    const bool has_files = !points.empty();
    points.insert(points.end(), points_.begin(), points_.end());
    const auto mixture =
        mixture_of_scans(points, [&](const std::string& key) { return study_.sets(key); });
    if (has_files && mixture) {
      throw InputError(*mixture +
                       " Or set the old files aside: run all points at once, with --overwrite.");
    }
  }
  if (!refusals_.empty() && refusals_.size() == begun_.size())
    throw InputError(refusals_.begin()->second);
  return refusals_;
}

void require_trial_state(Backend& backend, const Config& config) {
  const Fermions& fermions = config.fermions();
  if (!fermions.trial || !fermions.trial->may_be_degenerate()) return;
  try {
    if (config.model.sampler->is_complex()) {
      trial_orbitals<Complex>(backend, *fermions.trial, fermions.modes());
    } else {
      trial_orbitals<double>(backend, *fermions.trial, fermions.modes());
    }
  } catch (const Refusal& refusal) {
    throw InputError(config.source + ": " + refusal.key + ": " + refusal.what());
  }
}

}  // namespace dqmc
