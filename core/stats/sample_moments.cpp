#include "core/stats/sample_moments.hpp"

#include <algorithm>
#include <cmath>
#include <functional>

namespace dqmc {
namespace {

void keep_if_large(std::span<double> ascending, double value) {
  if (!(value > ascending.front())) return;
  ascending.front() = value;
  std::rotate(ascending.begin(), ascending.begin() + 1,
              std::lower_bound(ascending.begin() + 1, ascending.end(), value));
}

}  // namespace

SampleMoments::SampleMoments(Index length)
    : mean(length), scatter(length * length), extremes(2 * length * kExtremes, -HUGE_VAL) {}

// Welford's recurrence.
void SampleMoments::add(std::span<const double> sample) {
  const Index n = length();
  const double share = 1 / static_cast<double>(++count);
  for (Index i = 0; i < n; ++i) {
    const double scaled = (1 - share) * (sample[i] - mean[i]);
    for (Index j = 0; j < n; ++j) scatter[i * n + j] += scaled * (sample[j] - mean[j]);
  }
  for (Index i = 0; i < n; ++i) {
    mean[i] += share * (sample[i] - mean[i]);
    keep_if_large(std::span(extremes).subspan(2 * i * kExtremes, kExtremes), sample[i]);
    keep_if_large(std::span(extremes).subspan((2 * i + 1) * kExtremes, kExtremes), -sample[i]);
  }
}

double SampleMoments::variance(std::span<const double> coefficients) const {
  double sum = 0;
  for (Index k = 0; k < std::ssize(scatter); ++k) {
    sum += coefficients[k / length()] * scatter[k] * coefficients[k % length()];
  }
  return sum / static_cast<double>(count - 1);
}

// Hill's estimate of α in P(|x − mean| > d) ~ d^−α. Below 2 there is no variance.
bool SampleMoments::has_heavy_tail(Index scalar) const {
  constexpr Index kLeastSamples = 50 * kExtremes;
  const double total = scatter[scalar * (length() + 1)];
  const bool is_rounding =
      total < 1e-20 * static_cast<double>(count) * std::max(abs2(mean[scalar]), 1.0);
  if (count < kLeastSamples || is_rounding) return false;
  std::vector<double> distances(2 * kExtremes);
  for (Index k = 0; k < 2 * kExtremes; ++k) {
    distances[k] = extremes[2 * scalar * kExtremes + k] - (k < kExtremes ? 1 : -1) * mean[scalar];
  }
  std::ranges::sort(distances, std::greater());
  double logs = 0;
  double squares = 0;
  for (Index k = 0; k + 1 < kExtremes; ++k) {
    logs += std::log(distances[k] / distances[kExtremes - 1]);
    squares += abs2(distances[k]);
  }
  return (kExtremes - 1) / logs < 2 && squares > total / 2;
}

}  // namespace dqmc
