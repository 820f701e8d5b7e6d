#pragma once

#include <string>
#include <vector>

#include "core/results/scan_points.hpp"

namespace dqmc {

// One point for each set of points that differ in these scanned keys alone, with equal weights.
// Unless they are a full grid, the points are a random sample, and their scatter enters the errors.
// InputError if a key is not scanned, or a set has one point.
std::vector<ScanPoint> average(const std::vector<ScanPoint>& points,
                               const std::vector<std::string>& keys);

}  // namespace dqmc
