// Threads and SIMD lanes of the CPU back end.
#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// Work too small to repay waking the threads runs on the calling one.
template <class Body>
void parallel_for(Index count, bool worthwhile, const Body& body) {
  if (worthwhile) {
#pragma omp parallel for schedule(static)
    for (Index k = 0; k < count; ++k) body(k);
  } else {
    for (Index k = 0; k < count; ++k) body(k);
  }
}

constexpr int kLanes = 4;
using Lanes = double __attribute__((vector_size(kLanes * sizeof(double))));
using ComplexLanes = BasicComplex<Lanes>;

inline double sum_lanes(const Lanes& a) { return (a[0] + a[1]) + (a[2] + a[3]); }
inline Complex sum_lanes(const ComplexLanes& a) { return {sum_lanes(a.re), sum_lanes(a.im)}; }

inline ComplexLanes broadcast(const Complex& a) { return {Lanes{} + a.re, Lanes{} + a.im}; }

inline double get_lane(const Lanes& a, Index lane) { return a[lane]; }
inline Complex get_lane(const ComplexLanes& a, Index lane) { return {a.re[lane], a.im[lane]}; }
inline void set_lane(Lanes& a, Index lane, double value) { a[lane] = value; }
inline void set_lane(ComplexLanes& a, Index lane, const Complex& value) {
  a.re[lane] = value.re;
  a.im[lane] = value.im;
}

}  // namespace dqmc
