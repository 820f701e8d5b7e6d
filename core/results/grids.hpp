#pragma once

#include "core/results/scan_points.hpp"

namespace dqmc {

// Whether these points, which differ in these scanned keys alone, are a rule of integration and not
// a sample: every combination of evenly spaced values once. Twists must go once round the circle.
// Seeds are never a grid.
bool is_full_grid(const std::vector<const ScanPoint*>& points,
                  const std::vector<std::string>& keys);

}  // namespace dqmc
