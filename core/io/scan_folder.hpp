// The points in a scan's folder, which must all be of one scan.
#pragma once

#include <functional>

#include "core/config/config.hpp"

namespace dqmc {

struct PointSettings {
  std::string name;
  std::set<std::string> scanned;
  // As in /config, but for the keys that scanned parameters reach, which have their formulas.
  std::map<std::string, std::string> physics;
  std::set<std::string> reached;
  // Of the measured operators and regions, by their keys: as in /config, and as typed if the scan
  // may change them.
  std::map<std::string, std::string> definitions;
  std::map<std::string, std::string> typed_definitions;
  std::string scanned_parameters;  // with their values
};

// Its .h5 files, in the order of their names.
std::vector<std::filesystem::path> results_in(const std::filesystem::path& folder);

PointSettings point_settings(const Config& config);
// Empty unless the file is a point of a scan, and can be read.
std::optional<PointSettings> point_in(const std::filesystem::path& file);
// Of the first `most` files that are points of a scan and can be read.
std::vector<PointSettings> points_in(const std::filesystem::path& folder, std::size_t most);

// A refusal that names the key, if they differ in a part of the physics that is not scanned, or in
// what a name stands for. `is_given` tells the keys that a config sets from those that follow,
// where that is known.
std::optional<std::string> mixture_of_scans(
    const std::vector<PointSettings>& points,
    const std::function<bool(const std::string&)>& is_given = {});

}  // namespace dqmc
