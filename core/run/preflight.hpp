// What can be known of a study's files before any point runs, so that a scan does not stop midway.
#pragma once

#include "core/config/study.hpp"
#include "core/io/scan_folder.hpp"

namespace dqmc {

class Preflight {
 public:
  // With --overwrite, an output may hold anything.
  Preflight(const Study& study, bool overwrites) : study_(study), overwrites_(overwrites) {}

  // Takes each chosen point in turn. InputError if its output cannot be written, or its
  // run.start_from cannot be used.
  void add(Index number, const Config& config);

  // InputError if the folder holds another scan, or all outputs that exist hold other runs. If only
  // some do, the scan passes them by: this gives their refusals, by the first point of each ladder.
  [[nodiscard]] std::map<Index, std::string> points_to_pass() const;
  // A line for each run that will be set aside.
  [[nodiscard]] const std::vector<std::string>& superseded() const { return superseded_; }

 private:
  void require_start(const Config& config);
  void compare_output(Index ladder, const Config& config);

  const Study& study_;
  bool overwrites_;
  std::map<std::filesystem::path, Index> outputs_;
  std::optional<Config> start_;
  std::string start_name_;
  std::vector<PointSettings> points_;
  std::set<Index> begun_;
  std::map<Index, std::string> refusals_;
  std::vector<std::string> superseded_;
};

// InputError if the user's trial state is degenerate.
void require_trial_state(Backend& backend, const Config& config);

}  // namespace dqmc
