// How oscillators enter the slices. Their field is [walkers, ltrot, components].
#pragma once

#include "core/backend/slice_operator.hpp"
#include "core/field/oscillator_field.hpp"
#include "core/lattice/lattice.hpp"

namespace dqmc {

struct LayerPivots {
  int components;
  int ltrot;
  int matrices;  // of a walker
  int in_slice;  // factors of one matrix
  const int* begin;
  const LayerPivot* pivots;

  // Among the diagonals, for the element k of the field.
  [[nodiscard]] DQMC_KERNEL Index place_of(Index k, LayerPivot pivot) const {
    const Index slice = k / components;
    const Index matrix = slice / ltrot * matrices + pivot.matrix;
    return (matrix * ltrot + slice % ltrot) * in_slice + pivot.diagonal;
  }
};

// An unstable trajectory must not overflow. Where this bound acts, the weight is nil.
DQMC_HOST_DEVICE double bounded_exponent(double exponent) {
  constexpr double kLargest = 20;
  return fmin(fmax(exponent, -kLargest), kLargest);
}

// One element for each of the field, in both of these.
template <class Scalar>
struct SetLayerFactors {
  LayerPivots all;
  int modes;
  double mu_dtau;
  const double* values;
  Scalar* diagonal;
  Scalar* links;

  DQMC_KERNEL void operator()(Index k) const {
    links[k] = from_real<Scalar>(values[k]);
    for (int n = all.begin[k % all.components]; n < all.begin[k % all.components + 1]; ++n) {
      const LayerPivot pivot = all.pivots[n];
      const double at_rest = pivot.at_rest + (pivot.diagonal < modes ? mu_dtau : 0);
      diagonal[all.place_of(k, pivot)] =
          from_real<Scalar>(exp(at_rest + bounded_exponent(pivot.slope * values[k])));
    }
  }
};

// Of the fermions' action, from the derivatives of ln det, which are occupations. Those grow
// without limit at a zero of the determinant, and a bound lets a trajectory pass through it.
struct LayerGradient {
  LayerPivots all;
  int copies;
  const double* derivatives;
  double* gradient;

  DQMC_KERNEL void operator()(Index k) const {
    constexpr double kLargestOccupation = 20;
    double sum = 0;
    for (int n = all.begin[k % all.components]; n < all.begin[k % all.components + 1]; ++n) {
      const double occupation = derivatives[all.place_of(k, all.pivots[n])];
      sum += all.pivots[n].slope * fmin(fmax(occupation, -kLargestOccupation), kLargestOccupation);
    }
    gradient[k] = -copies * sum;
  }
};

// A gate with its bond's fixed c can only be e^{θ σx} times c/cosh θ, so D makes up for that, to
// the order of the splitting.
struct PlainTargets {
  SliceOperator<Complex> op;
  int components;
  const double* at_rest;  // each target
  const int* begin;       // of each target's taps
  const PlainTap* taps;
  const double* field;

  [[nodiscard]] DQMC_KERNEL Complex target(Index slice, int number) const {
    Complex sum{};
    for (int n = begin[number]; n < begin[number + 1]; ++n)
      sum += field[slice * components + taps[n].place] * taps[n].slope;
    return {at_rest[number] + bounded_exponent(sum.re), sum.im};
  }
};

// One element for each walker, slice and target, and then for each link.
struct SetPlainFactors {
  PlainTargets all;
  int link_count;
  double mu_dtau;
  const int* star_begin;
  const Step* stars;
  Complex* diagonal;
  Complex* zep;
  Complex* links;

  [[nodiscard]] DQMC_HOST_DEVICE int width() const {
    return all.op.ndim + all.op.zep_stride + link_count;
  }

  DQMC_KERNEL void operator()(Index k) const {
    const Index slice = k / width();
    const int place = static_cast<int>(k % width());
    const int bond = place - all.op.ndim;
    if (const int mode = bond - all.op.zep_stride; mode >= 0) {
      links[slice * link_count + mode] = {all.field[slice * all.components + mode], 0};
    } else if (bond >= 0) {
      const Mixing mixing = all.op.mixing[bond];
      const double angle = all.target(slice, place).re;
      zep[slice * all.op.bonds + bond] = {mixing.s != 0 ? mixing.c / mixing.s * tanh(angle) : 0, 0};
    } else {
      const Complex exponent = all.target(slice, place);
      double size = exp(mu_dtau + exponent.re);
      for (int s = star_begin[place]; s < star_begin[place + 1] && all.op.zep_stride > 0; ++s)
        size *= abs2(cosh(all.target(slice, all.op.ndim + stars[s].bond).re) /
                     all.op.mixing[stars[s].bond].c);
      diagonal[slice * all.op.ndim + place] = size * unit_phase(exponent.im);
    }
  }
};

// From dS = Re Σ g d log D + Re Σ g dzep to the field's gradient. One element for each of that.
struct PlainGradient {
  SliceOperator<Complex> op;
  int components;
  const int* begin;  // of each component's taps
  const PlainTap* taps;
  const Complex* of_sites;
  const Complex* of_bonds;
  double* gradient;

  DQMC_KERNEL void operator()(Index k) const {
    const Index slice = k / components;
    const Complex* sites = of_sites + slice * op.ndim;
    double sum = 0;
    for (int n = begin[k % components]; n < begin[k % components + 1]; ++n) {
      const auto [target, slope] = taps[n];
      if (target < op.ndim) {
        sum += (sites[target] * slope).re;
        continue;
      }
      const int bond = target - op.ndim;
      const auto [i, j] = op.l_bonds[bond];
      const double ratio = op.mixing[bond].c / op.mixing[bond].s;
      const double tangent = op.zep[slice * op.bonds + bond].re / ratio;
      sum += slope.re * (of_bonds[slice * op.bonds + bond].re * ratio * (1 - tangent * tangent) +
                         2 * tangent * (sites[i].re + sites[j].re));
    }
    gradient[k] = sum;
  }
};

}  // namespace dqmc
