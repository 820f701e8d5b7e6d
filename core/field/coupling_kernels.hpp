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

  // Among the diagonals, or with two `parts` among derivatives that have imaginary ones.
  [[nodiscard]] DQMC_KERNEL Index place_of(Index slice, LayerPivot pivot, int parts = 1) const {
    const Index matrix = slice / ltrot * matrices + pivot.matrix;
    return (matrix * ltrot + slice % ltrot) * parts * in_slice + pivot.diagonal;
  }
};

// An unstable trajectory must not overflow. Where this bound acts, the weight is nil.
DQMC_HOST_DEVICE double bounded_exponent(double exponent) {
  constexpr double kLargest = 20;
  return fmin(fmax(exponent, -kLargest), kLargest);
}

template <class Scalar>
DQMC_HOST_DEVICE Scalar driven_factor(double at_rest, Complex slope, double value) {
  const double size = exp(at_rest + bounded_exponent(slope.re * value));
  return slope.im == 0 ? from_real<Scalar>(size)
                       : narrowed<Scalar>(size * unit_phase(slope.im * value));
}

// One element for each of the field, in both of these.
template <class Scalar>
struct SetLayerFactors {
  LayerPivots all;
  int modes;
  double mu_dtau;
  const double* values;
  Scalar* diagonal;

  DQMC_KERNEL void operator()(Index k) const {
    set(k / all.components, static_cast<int>(k % all.components), values[k]);
  }
  DQMC_KERNEL void set(Index slice, int component, double value) const {
    for (int n = all.begin[component]; n < all.begin[component + 1]; ++n) {
      const LayerPivot pivot = all.pivots[n];
      diagonal[all.place_of(slice, pivot)] = driven_factor<Scalar>(
          pivot.at_rest + (pivot.diagonal < modes ? mu_dtau : 0), pivot.slope, value);
    }
  }
};

// Of the fermions' action, from the derivatives of ln det, which are occupations. Those grow
// without limit at a zero of the determinant, and a bound lets a trajectory pass through it.
struct LayerGradient {
  LayerPivots all;
  int copies;
  int parts;  // of each derivative
  const double* derivatives;
  double* gradient;

  DQMC_KERNEL void operator()(Index k) const {
    constexpr double kLargestOccupation = 20;
    const auto bounded = [&](Index place) {
      return fmin(fmax(derivatives[place], -kLargestOccupation), kLargestOccupation);
    };
    double sum = 0;
    for (int n = all.begin[k % all.components]; n < all.begin[k % all.components + 1]; ++n) {
      const Index place = all.place_of(k / all.components, all.pivots[n], parts);
      sum += all.pivots[n].slope.re * bounded(place);
      if (parts > 1) sum -= all.pivots[n].slope.im * bounded(place + all.in_slice);
    }
    gradient[k] = -copies * sum;
  }
};

// tanh(x)/x
DQMC_HOST_DEVICE double tanh_over(double x) { return x > 0 ? tanh(x) / x : 1; }

// A gate with its bond's fixed c can only be e^{θ σ⁺ + h.c.} times c/cosh |θ|, so D makes up for
// that, to the order of the splitting.
struct PlainTargets {
  SliceOperator<Complex> op;
  int components;
  const Complex* at_rest;  // each target
  const int* begin;        // of each target's taps
  const PlainTap* taps;
  const double* field;

  [[nodiscard]] DQMC_HOST_DEVICE int width() const { return op.ndim + op.zep_stride; }
  [[nodiscard]] DQMC_KERNEL Complex target(Index slice, int number) const {
    Complex sum{};
    for (int n = begin[number]; n < begin[number + 1]; ++n)
      sum += field[slice * components + taps[n].place] * taps[n].slope;
    return at_rest[number] +
           Complex{bounded_exponent(sum.re), number < op.ndim ? sum.im : bounded_exponent(sum.im)};
  }
  // Of zep to θ, for a small θ.
  [[nodiscard]] DQMC_KERNEL double gain(int bond) const {
    return op.mixing[bond].s != 0 ? op.mixing[bond].c / op.mixing[bond].s : 0;
  }
};

// One element for each walker, slice and target.
struct SetPlainFactors {
  PlainTargets all;
  double mu_dtau;
  const int* star_begin;
  const Step* stars;
  Complex* diagonal;
  Complex* zep;

  DQMC_KERNEL void operator()(Index k) const {
    const Index slice = k / all.width();
    const int place = static_cast<int>(k % all.width());
    const Complex exponent = all.target(slice, place);
    if (const int bond = place - all.op.ndim; bond >= 0) {
      zep[slice * all.op.bonds + bond] = all.gain(bond) * tanh_over(magnitude(exponent)) * exponent;
      return;
    }
    double size = exp(mu_dtau + exponent.re);
    for (int s = star_begin[place]; s < star_begin[place + 1] && all.op.zep_stride > 0; ++s)
      size *= abs2(cosh(magnitude(all.target(slice, all.op.ndim + stars[s].bond))) /
                   all.op.mixing[stars[s].bond].c);
    diagonal[slice * all.op.ndim + place] = size * unit_phase(exponent.im);
  }
};

// From dS = Re Σ g d log D + Re Σ g dzep to the field's gradient. One element for each of that.
struct PlainGradient {
  PlainTargets all;
  const int* begin;  // of each component's taps
  const PlainTap* taps;
  const Complex* of_sites;
  const Complex* of_bonds;
  double* gradient;

  DQMC_KERNEL void operator()(Index k) const {
    constexpr double kSmallAngle = 1e-4;
    const SliceOperator<Complex>& op = all.op;
    const Index slice = k / all.components;
    const Complex* sites = of_sites + slice * op.ndim;
    double sum = 0;
    for (int n = begin[k % all.components]; n < begin[k % all.components + 1]; ++n) {
      const auto [target, slope] = taps[n];
      if (target < op.ndim) {
        sum += (sites[target] * slope).re;
        continue;
      }
      const int bond = target - op.ndim;
      const auto [i, j] = op.l_bonds[bond];
      const Complex angle = all.target(slice, target);
      const double size = magnitude(angle);
      const double ratio = tanh_over(size);
      // The derivative of that ratio by |θ|²/2.
      const double bend =
          size > kSmallAngle ? (1 - abs2(ratio * size) - ratio) / abs2(size) : -2.0 / 3;
      const double along = real_dot(angle, slope);
      sum += all.gain(bond) *
                 (of_bonds[slice * op.bonds + bond] * (ratio * slope + bend * along * angle)).re +
             2 * ratio * along * (sites[i].re + sites[j].re);
    }
    gradient[k] = sum;
  }
};

}  // namespace dqmc
