#include "core/backend/cpu/cpu_preconditioner.hpp"

#include <algorithm>
#include <array>

namespace dqmc {
namespace {

// The recurrence within a tile, upwards for kStep = 1 and downwards for −1, if nothing enters it.
template <int kStep, class V>
BasicComplex<V> scanned(FactorOf<V> d, BasicComplex<V> a) {
  a += d * shifted<kStep>(a);
  a += (d * d) * shifted<2 * kStep>(a);
  if constexpr (kLanesIn<V> == 8) a += (d * d * d * d) * shifted<4 * kStep>(a);
  return a;
}

}  // namespace

template <class Real>
TiledPreconditioner<Real>::TiledPreconditioner(TimePreconditioner preconditioner, int ltrot,
                                               int ndim)
    : preconditioner_(preconditioner),
      ndim_(ndim),
      last_lane_((ltrot - 1) % kWidth),
      weights_(ceil_div(ltrot, kWidth)),
      parts_(ceil_div(ndim, kSites)) {
  // Far smaller weights would make subnormal numbers, which are slow.
  const auto power = [&](int exponent) {
    const double value = std::pow(preconditioner.decay, exponent);
    return static_cast<Real>(value > 1e-18 ? value : 0);
  };
  for (int l = 0; l < ltrot; ++l) {
    Weights& own = weights_[l / kWidth];
    const int lane = l % kWidth;
    own.inside[lane] = 1;
    own.to_end[lane] = power(ltrot - 1 - l);
    own.to_start[lane] = power(l);
    own.from_before[lane] = power(lane + 1);
    own.from_after[lane] = power(std::min(kWidth - lane, ltrot - l));
  }
}

template <class Real>
CrDots TiledPreconditioner<Real>::apply(Tile* w, const Tile* r, const Tile* ap, bool threaded) {
  parallel_for(std::ssize(parts_), threaded, [&](Index part) {
    const int first = static_cast<int>(part) * kSites;
    parts_[part] = apply_to_sites(first, std::min(kSites, ndim_ - first), w, r, ap);
  });
  CrDots dots{};
  for (const CrDots& part : parts_) dots += part;
  return dots;
}

template <class Real>
CrDots TiledPreconditioner<Real>::apply_to_sites(int first, int count, Tile* w, const Tile* r,
                                                 const Tile* ap) const {
  const Index tiles = std::ssize(weights_);
  const TimePreconditioner shape = preconditioner_;
  const auto d = static_cast<Real>(shape.decay);
  const auto start_of = [&](Index t) { return t * ndim_ + first; };
  BasicCrDots<V> dots{};
  std::array<Tile, kSites> totals;
  std::array<BasicComplex<Real>, kSites> carries;
  const auto close_totals = [&] {
    for (int i = 0; i < count; ++i) carries[i] = shape.closure * sum_lanes(totals[i]);
    std::fill_n(totals.begin(), count, Tile{});
  };
  std::fill_n(totals.begin(), count, Tile{});

  for (Index t = 0; t < tiles; ++t) {
    const Weights own = weights_[t];
    const bool last = t + 1 == tiles;
    const Index before = start_of(t == 0 ? tiles - 1 : t - 1);
    const Index after = start_of(last ? 0 : t + 1);
    const int lane_before = t == 0 ? last_lane_ : kWidth - 1;
    const V from_below = in_lane<V>(0, t == 0 ? -1 : 1);
    const V from_above = in_lane<V>(last ? last_lane_ : kWidth - 1, last ? -1 : 1);
    for (int i = 0; i < count; ++i) {
      const Index k = start_of(t) + i;
      const auto earlier = [&](const Tile* vector) {
        return times(own.inside, shifted<1>(vector[k])) +
               times(from_below, get_lane(vector[before + i], lane_before));
      };
      const Tile later = shifted<-1>(r[k]) + times(from_above, get_lane(r[after + i], 0));
      shape.add_dots(r[k], earlier(r) + later, w[k], ap[k], earlier(ap), dots);
      totals[i] += times(own.to_end, w[k]);
    }
  }
  close_totals();

  for (Index t = 0; t < tiles; ++t) {
    const Weights own = weights_[t];
    for (int i = 0; i < count; ++i) {
      const Tile value =
          times(own.inside, scanned<1>(d, w[start_of(t) + i])) + times(own.from_before, carries[i]);
      w[start_of(t) + i] = value;
      carries[i] = get_lane(value, kWidth - 1);
      dots.ar_ar += abs2(value);
      totals[i] += times(own.to_start, value);
    }
  }
  close_totals();

  for (Index t = tiles - 1; t >= 0; --t) {
    const V from_after = weights_[t].from_after;
    for (int i = 0; i < count; ++i) {
      const Tile value = scanned<-1>(d, w[start_of(t) + i]) + times(from_after, carries[i]);
      w[start_of(t) + i] = value;
      carries[i] = get_lane(value, 0);
    }
  }
  return dots.reduced([](const V& sum) -> double { return sum_lanes(sum); });
}

template class TiledPreconditioner<float>;
template class TiledPreconditioner<double>;

}  // namespace dqmc
