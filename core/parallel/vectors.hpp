#pragma once

#include <algorithm>
#include <map>
#include <vector>

#include "core/backend/buffer.hpp"
#include "core/backend/vector_kernels.hpp"
#include "core/parallel/communicator.hpp"

namespace dqmc {

inline const double* as_reals(const Complex* z) { return &z->re; }
inline double* as_reals(Complex* z) { return &z->re; }

// Adds up equally many parts for each of `count` sums, and then over the ranks.
inline std::vector<double> sum_parts(const Buffer<double>& parts, Index count,
                                     const Communicator& ranks) {
  const std::vector<double> values = parts.download();
  std::vector<double> sums(count);
  for (Index k = 0; k < parts.size(); ++k) sums[k / (parts.size() / count)] += values[k];
  return ranks.sum(std::move(sums));
}

// Whether any of these values of the device, on any rank, is that large or is not a number.
inline bool any_exceeds(Backend& backend, const double* first, Index count, double size,
                        const Communicator& ranks) {
  std::vector<double> values(count);
  backend.copy(values.data(), first, values.size() * sizeof(double));
  const bool is_near =
      std::ranges::all_of(values, [&](double value) { return std::abs(value) < size; });
  return ranks.sum({is_near ? 0.0 : 1.0})[0] > 0;
}

// The dot products of consecutive stretches of two arrays, summed over ranks, on the host.
class BatchedDot {
 public:
  BatchedDot(Backend& backend, int count, Communicator ranks)
      : backend_(backend), count_(count), ranks_(std::move(ranks)) {}

  std::vector<double> operator()(Index length, const double* a, const double* b) {
    const Index parts = std::max<Index>(ceil_div(length, kElementsForSum), 1);
    Buffer<double>& results = results_.try_emplace(parts, backend_, count_ * parts).first->second;
    backend_.for_teams({results.size(), length / parts},
                       DotProducts{length, parts, a, b, results.data()});
    return sum_parts(results, count_, ranks_);
  }
  // Re(a† b)
  std::vector<double> operator()(Index length, const Complex* a, const Complex* b) {
    return (*this)(2 * length, as_reals(a), as_reals(b));
  }

 private:
  Backend& backend_;
  Index count_;
  Communicator ranks_;
  std::map<Index, Buffer<double>> results_;
};

inline void draw_normal(Backend& backend, int walkers, const DrawNormal& draw) {
  backend.for_elements(Index{walkers} * draw.strands * draw.pairs(), draw);
}

}  // namespace dqmc
