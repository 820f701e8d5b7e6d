#include "core/stabilize/segments.hpp"

#include <algorithm>

namespace dqmc {

int safe_interval(double growth, int ltrot, double log_condition) {
  const double longest = std::clamp(log_condition / (2 * growth), 1.0, static_cast<double>(ltrot));
  return evened_interval(static_cast<Index>(longest), ltrot);
}

std::vector<int> points_in_window(int window) {
  constexpr Index kWidestGap = 5;
  const Index gaps = std::min<Index>(window, 2 * ceil_div(window, 2 * kWidestGap));
  std::vector<int> points{0};
  for (Index k = 1; k <= gaps; ++k) points.push_back(static_cast<int>(k * window / gaps));
  return points;
}

Segments::Segments(TimeGrid time, int interval) : time_(time), boundaries_{0} {
  if (time.is_thermal()) {
    while (boundaries_.back() < time.ltrot)
      boundaries_.push_back(std::min(boundaries_.back() + interval, time.ltrot));
    return;
  }
  const auto divide_up_to = [&](int end) {
    const int start = boundaries_.back();
    const Index parts = ceil_div(end - start, interval);
    for (Index k = 1; k <= parts; ++k)
      boundaries_.push_back(start + static_cast<int>(k * (end - start) / parts));
  };
  for (const int point : points_in_window(time.window()))
    divide_up_to(measured_.emplace_back(time.projection + point));
  divide_up_to(time.ltrot);
}

double Segments::weight(int k, bool ends_pass) const {
  if (time_.is_thermal()) return ends_pass ? 0 : 1.0 / count();
  return std::ranges::binary_search(measured_, boundary(k))
             ? 1 / static_cast<double>(measured_.size())
             : 0;
}

}  // namespace dqmc
