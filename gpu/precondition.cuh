// A warp applies the preconditioner to two neighbouring sites, which share a memory sector. Each
// site's 16 lanes take a stretch of τ each, and join their recurrences by a scan.
#pragma once

#include "core/solver/preconditioner.hpp"
#include "gpu/block_team.cuh"

namespace dqmc::gpu {

constexpr int kSitesForWarp = 2;
constexpr int kStretches = kWarp / kSitesForWarp;

template <class Real>
class WarpPreconditioner {
 public:
  __device__ __forceinline__ WarpPreconditioner(TimePreconditioner preconditioner, int ltrot,
                                                int ndim)
      : stretch_{preconditioner, ltrot, ndim, place() * ltrot / kStretches,
                 (place() + 1) * ltrot / kStretches} {}

  // On one system's vectors. Every lane gets the products of both sites.
  __device__ __forceinline__ CrDots apply(int pair, BasicComplex<Real>* w,
                                          const BasicComplex<Real>* r,
                                          const BasicComplex<Real>* ap) const {
    const int site = pair * kSitesForWarp + static_cast<int>(threadIdx.x % kSitesForWarp);
    SiteStretch<Real> own = stretch_;
    if (site >= own.stride) own.begin = own.end = -2;
    Real decay = 1;
    for (int l = own.begin; l < own.end; ++l) decay *= static_cast<Real>(own.preconditioner.decay);
    BasicCrDots<Real> dots{};
    const BasicComplex<Real> before =
        entering(own.gather(w + site, r + site, ap + site, dots), decay, false);
    own.backward(entering(own.forward(before, w + site, dots), decay, true), w + site);
    return dots.reduced([](Real value) -> double { return warp_sum(value); });
  }

 private:
  static __device__ __forceinline__ int place() {
    return static_cast<int>(threadIdx.x % kWarp / kSitesForWarp);
  }
  static __device__ __forceinline__ Real from_place(Real value, int source) {
    return __shfl_sync(kWholeWarp, value,
                       source * kSitesForWarp + static_cast<int>(threadIdx.x % kSitesForWarp));
  }
  static __device__ __forceinline__ BasicComplex<Real> from_place(BasicComplex<Real> value,
                                                                  int source) {
    return {from_place(value.re, source), from_place(value.im, source)};
  }

  // A stretch turns what enters it into decay · that + sum. Returns what enters this one.
  [[nodiscard]] __device__ __forceinline__ BasicComplex<Real> entering(BasicComplex<Real> sum,
                                                                       Real decay,
                                                                       bool backwards) const {
    const auto numbered = [&](int k) {
      return (backwards ? kStretches - 1 - k : k) & (kStretches - 1);
    };
    const int rank = numbered(place());
#pragma unroll
    for (int distance = 1; distance < kStretches; distance *= 2) {
      const BasicComplex<Real> earlier_sum = from_place(sum, numbered(rank - distance));
      const Real earlier_decay = from_place(decay, numbered(rank - distance));
      if (rank < distance) continue;
      sum += decay * earlier_sum;
      decay *= earlier_decay;
    }
    const BasicComplex<Real> start =
        stretch_.preconditioner.closure * from_place(sum, numbered(kStretches - 1));
    const BasicComplex<Real> entered = from_place(sum + decay * start, numbered(rank - 1));
    return rank == 0 ? start : entered;
  }

  SiteStretch<Real> stretch_;
};

}  // namespace dqmc::gpu
