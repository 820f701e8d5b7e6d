// Along τ, M†M is close to 2 − 2cos ω + (m dτ)² whatever the field, with antiperiodic ω. Up to a
// constant that is (1 − d E)†(1 − d E), where E steps back one slice, so its inverse P is two
// recurrences on each site:
//
//   f_l = w_l + d f_{l−1}        (P w)_l = f_l + d (P w)_{l+1}
//
// CR then runs on P M†M, in the inner product of P⁻¹. The recurrence's r is P times the residual,
// and only its products change.
#pragma once

#include "core/solver/cr_recurrence.hpp"

namespace dqmc {

struct TimePreconditioner {
  double decay = 0;    // d; 0 is no preconditioner
  double closure = 0;  // −1/(1 + d^ltrot): from a recurrence's end to its start

  static TimePreconditioner for_mass(double m_dtau, int ltrot) {
    const double decay = 1 / (1 + m_dtau * (m_dtau / 2 + std::sqrt(1 + m_dtau * m_dtau / 4)));
    return {decay, -1 / (1 + std::pow(decay, ltrot))};
  }

  [[nodiscard]] DQMC_HOST_DEVICE bool active() const { return decay > 0; }

  // Adds one element's share of all products but ar_ar, which is ‖f‖². `w` is M†M r.
  template <class Real>
  DQMC_HOST_DEVICE void add_dots(const BasicComplex<Real>& r, const BasicComplex<Real>& r_around,
                                 const BasicComplex<Real>& w, const BasicComplex<Real>& ap,
                                 const BasicComplex<Real>& ap_before,
                                 BasicCrDots<Real>& dots) const {
    dots.r_r += abs2((1 + decay * decay) * r - decay * r_around);
    dots.r_ar += real_dot(r, w);
    dots.ar_ap += real_dot(w, ap);
    dots.ap_ap += abs2(ap - decay * ap_before);
  }
};

// The slices [begin, end) of one site; a vector's elements lie `stride` apart. The three passes
// each read a few slices ahead, since the recurrence would otherwise wait for every one.
template <class Real>
struct SiteStretch {
  using Value = BasicComplex<Real>;
  static constexpr int kAhead = 5;
  TimePreconditioner preconditioner;
  int ltrot;
  int stride;
  int begin;
  int end;

  // The last f, if the one before the stretch were 0. It adds the products with r and ap.
  DQMC_KERNEL Value gather(const Value* w, const Value* r, const Value* ap,
                           BasicCrDots<Real>& dots) const {
    Value f{};
    for (int first = begin; first < end; first += kAhead) {
      Value ws[kAhead];
      Value rs[kAhead + 2];
      Value aps[kAhead + 1];
      read(w, first, ws);
      read(r, first - 1, rs);
      read(ap, first - 1, aps);
      DQMC_UNROLL
      for (int k = 0; k < kAhead; ++k) {
        if (first + k >= end) continue;
        f = ws[k] + preconditioner.decay * f;
        preconditioner.add_dots(rs[k + 1], rs[k] + rs[k + 2], ws[k], aps[k + 1], aps[k], dots);
      }
    }
    return f;
  }

  // Replaces w by f. Returns the first P w, if the one after the stretch were 0.
  DQMC_KERNEL Value forward(Value f, Value* w, BasicCrDots<Real>& dots) const {
    Value total{};
    Real weight = 1;
    for (int first = begin; first < end; first += kAhead) {
      Value ws[kAhead];
      read(w, first, ws);
      DQMC_UNROLL
      for (int k = 0; k < kAhead; ++k) {
        if (first + k >= end) continue;
        w[Index{first + k} * stride] = f = ws[k] + preconditioner.decay * f;
        dots.ar_ar += abs2(f);
        total += weight * f;
        weight *= static_cast<Real>(preconditioner.decay);
      }
    }
    return total;
  }

  // Replaces f by P w.
  DQMC_KERNEL void backward(Value after, Value* f) const {
    for (int first = end - kAhead; first + kAhead > begin; first -= kAhead) {
      Value fs[kAhead];
      read(f, first, fs);
      DQMC_UNROLL
      for (int k = kAhead - 1; k >= 0; --k) {
        if (first + k >= begin)
          f[Index{first + k} * stride] = after = fs[k] + preconditioner.decay * after;
      }
    }
  }

  // All three, for a stretch that is all of τ.
  DQMC_KERNEL void apply(Value* w, const Value* r, const Value* ap, BasicCrDots<Real>& dots) const {
    const Value last = gather(w, r, ap, dots);
    backward(preconditioner.closure * forward(preconditioner.closure * last, w, dots), w);
  }

 private:
  // Only an array longer than kAhead reaches the slices beside the stretch.
  template <int kCount>
  DQMC_KERNEL void read(const Value* vector, int first, Value (&values)[kCount]) const {
    constexpr int kHalo = kCount > kAhead ? 1 : 0;
    DQMC_UNROLL
    for (int k = 0; k < kCount; ++k) {
      const int l = first + k;
      const int wrapped = l == ltrot ? 0 : l;
      const int inside = l < 0 ? ltrot - 1 : wrapped;
      values[k] = l >= begin - kHalo && l < end + kHalo ? vector[Index{inside} * stride] : Value{};
      if (kHalo > 0 && inside != l) values[k] = -values[k];
    }
  }
};

}  // namespace dqmc
