#pragma once

#include <algorithm>
#include <cstdint>
#include <vector>

namespace dqmc {

// Of each kind of global move.
struct MoveCounts {
  std::vector<std::int64_t> proposed;
  std::vector<std::int64_t> accepted;
};

// Of any sampler, counted after warm-up over all walkers.
struct Diagnostics {
  MoveCounts moves;
  double largest_wrap_error = 0;
  double wrap_error_sum = 0;
  std::int64_t wrap_errors = 0;  // one for each walker and pass

  // G is large next to a zero of the determinant, so a rare pass has a large error under any
  // interval. It changes a decision or two, which biases nothing that a run could resolve.
  static constexpr double kCountedWrapError = 1e-4;

  void add_wrap_error(double error) {
    largest_wrap_error = std::max(largest_wrap_error, error);
    wrap_error_sum += std::min(error, kCountedWrapError);
    ++wrap_errors;
  }
  [[nodiscard]] double mean_wrap_error() const {
    return wrap_error_sum / static_cast<double>(std::max<std::int64_t>(wrap_errors, 1));
  }
  // In a typical pass, or in one of a hundred; but a short run may have two by chance.
  [[nodiscard]] bool has_large_wrap_errors() const {
    constexpr double kLargeMean = 1e-6;
    const auto passes = static_cast<double>(wrap_errors);
    return wrap_error_sum > kLargeMean * passes + std::min(2.0, passes / 4) * kCountedWrapError;
  }
};

}  // namespace dqmc
