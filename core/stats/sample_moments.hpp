#pragma once

#include <cstdint>
#include <span>
#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

// What bins forget of single samples of the measured scalars: how far they scatter, which gives
// autocorrelation times, and their extremes, which show heavy tails.
struct SampleMoments {
  static constexpr Index kExtremes = 64;

  SampleMoments() = default;
  explicit SampleMoments(Index length);
  void add(std::span<const double> sample);

  [[nodiscard]] Index length() const { return std::ssize(mean); }
  // Of the linear combination with these coefficients.
  [[nodiscard]] double variance(std::span<const double> coefficients) const;
  // Whether a few samples carry most of this scalar's variance, and fall off so slowly that it may
  // be infinite.
  [[nodiscard]] bool has_heavy_tail(Index scalar) const;

  std::int64_t count = 0;
  std::vector<double> mean;
  std::vector<double> scatter;   // Σ (x − mean)(x − mean)ᵀ
  std::vector<double> extremes;  // [length, 2, kExtremes]: the largest of x and of −x, ascending
};

}  // namespace dqmc
