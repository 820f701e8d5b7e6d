// The parts of a solve outside a back end's own CR. Vectors are [systems, slices, ndim].
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// Changes the precision, and multiplies by the frame or its conjugate if there is one.
template <class In, class Out>
struct ChangeFrame {
  const BasicComplex<In>* in;
  BasicComplex<Out>* out;
  bool added = false;
  const Complex* frame = nullptr;  // [walkers, slices + 1, ndim]
  bool conjugated = false;
  int systems_per_walker = 1;
  int ndim = 0;
  Index volume = 0;

  DQMC_KERNEL void operator()(Index k) const {
    Complex value{in[k].re, in[k].im};
    if (frame != nullptr) {
      const Complex phase = frame[k / volume / systems_per_walker * (volume + ndim) + k % volume];
      value = (conjugated ? conj(phase) : phase) * value;
    }
    if (added) value += {out[k].re, out[k].im};
    out[k] = {static_cast<Out>(value.re), static_cast<Out>(value.im)};
  }
};

// The frame follows the phases of D along τ. One element for each walker and site: without a
// frame it sums the angles, and with one it starts from `angles` and takes `slopes` off each.
struct FollowPhases {
  SliceOperator<Complex> op;
  double* angles;
  const double* slopes;
  Complex* frame;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / op.ndim;
    const Index site = k % op.ndim;
    double angle = frame != nullptr ? angles[k] : 0;
    for (int l = 0; l <= op.ltrot; ++l) {
      if (frame != nullptr) {
        frame[(walker * (op.ltrot + 1) + l) * op.ndim + site] = unit_phase(angle - l * slopes[k]);
      }
      if (l == op.ltrot) break;
      const Complex d = op.diagonal_of(walker, l)[site];
      angle += atan2(d.im, d.re);
    }
    if (frame == nullptr) angles[k] = angle;
  }
};

// The vectors of CR, each beside its product with the inverse of the preconditioner.
struct CrVectors {
  Complex *x, *p;
  Complex *r, *plain_r;
  Complex *ar, *plain_ar;
  Complex *ap, *plain_ap;
};

// One team for each system and slice.
struct MoveCrVectors {
  int ndim;
  int slices;
  const CrStep* steps;
  CrVectors v;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const CrStep step = steps[item / slices];
    if (step.alpha == 0) return;
    team.each(ndim, [&](Index site) {
      const Index k = item * ndim + site;
      step.move_solution(v.r[k], v.p[k], v.x[k]);
      step.move_residual(v.ar[k], v.ap[k], v.r[k]);
      step.move_residual(v.plain_ar[k], v.plain_ap[k], v.plain_r[k]);
    });
  }
};

struct CrProducts {
  Index volume;
  Index parts;  // of a system, one for each team
  CrVectors v;
  CrDots* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index begin = item % parts * volume / parts;
    CrDots own{};
    team.each((item % parts + 1) * volume / parts - begin, [&](Index offset) {
      const Index k = item / parts * volume + begin + offset;
      own += {abs2(v.plain_r[k]), real_dot(v.r[k], v.plain_ar[k]), real_dot(v.ar[k], v.plain_ar[k]),
              real_dot(v.plain_ar[k], v.ap[k]), real_dot(v.plain_ap[k], v.ap[k])};
    });
    const CrDots total = own.reduced([&](double value) { return team.sum(value); });
    if (team.leads()) out[item] = total;
  }
};

}  // namespace dqmc
