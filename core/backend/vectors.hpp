#pragma once

#include <vector>

#include "core/backend/buffer.hpp"
#include "core/backend/vector_kernels.hpp"

namespace dqmc {

inline const double* as_reals(const Complex* z) { return &z->re; }
inline double* as_reals(Complex* z) { return &z->re; }

// The dot products of consecutive stretches of two arrays, brought to the host.
class BatchedDot {
 public:
  BatchedDot(Backend& backend, int count) : backend_(backend), results_(backend, count) {}

  std::vector<double> operator()(Index length, const double* a, const double* b) {
    backend_.for_teams({results_.size(), length}, DotProducts{length, a, b, results_.data()});
    return results_.download();
  }
  // Re(a† b)
  std::vector<double> operator()(Index length, const Complex* a, const Complex* b) {
    return (*this)(2 * length, as_reals(a), as_reals(b));
  }

 private:
  Backend& backend_;
  Buffer<double> results_;
};

inline void draw_normal(Backend& backend, int walkers, const DrawNormal& draw) {
  backend.for_elements(walkers * draw.pairs(), draw);
}

}  // namespace dqmc
