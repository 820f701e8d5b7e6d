// The Hubbard model's two Gaussian fields, each of unit variance, as [walkers, slices, 2, ndim]:
// first the one in the phase of D, and then the one in its modulus.
#pragma once

#include "core/backend/slice_operator.hpp"

namespace dqmc {

struct GaussianSite {
  double phase;    // √(α |U| dτ)
  double modulus;  // √((1 − α) |U| dτ)
  double energy;   // times dτ
};

// One element for each walker, slice and site.
struct GaussianSiteFactors {
  int ndim;
  double mu_dtau;
  const GaussianSite* sites;
  const double* field;
  Complex* diagonal;

  DQMC_KERNEL void operator()(Index k) const {
    const GaussianSite site = sites[k % ndim];
    const double* own = field + 2 * k - k % ndim;
    diagonal[k] =
        exp(mu_dtau - site.energy + site.modulus * own[ndim]) * unit_phase(site.phase * own[0]);
  }
};

// One team for each walker and slice.
struct GaussianSliceAction {
  int ndim;
  const GaussianSite* sites;
  const double* field;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const double* own = field + 2 * item * ndim;
    double sum = 0;
    team.each(ndim, [&](Index i) {
      sum += 0.5 * (abs2(own[i]) + abs2(own[ndim + i])) + sites[i].modulus * own[ndim + i];
    });
    sum = team.sum(sum);
    if (team.leads()) out[item] = sum;
  }
};

// One element for each walker, slice and site, in both of these.
struct GaussianGradient {
  int ndim;
  const GaussianSite* sites;
  const double* field;
  double* gradient;

  DQMC_KERNEL void operator()(Index k) const {
    const Index first = 2 * k - k % ndim;
    gradient[first] = field[first];
    gradient[first + ndim] = field[first + ndim] + sites[k % ndim].modulus;
  }
};

// The pseudofermions' gradient, from dS = 2 corner Re(left† dD right).
struct GaussianForce {
  SliceOperator<Complex> op;
  const GaussianSite* sites;
  const Complex* left;
  const Complex* right;
  double* gradient;

  DQMC_KERNEL void operator()(Index k) const {
    const GaussianSite site = sites[k % op.ndim];
    const Index first = 2 * k - k % op.ndim;
    const Complex g = 2 * op.corner(static_cast<int>(k / op.ndim % op.ltrot)) *
                      (conj(left[k]) * op.diagonal[k] * right[k]);
    gradient[first] = -site.phase * g.im;
    gradient[first + op.ndim] = site.modulus * g.re;
  }
};

// value ← scale · value + shift, for one component on every slice.
struct SiteMove {
  int component;
  double scale;
  double shift;
};

struct ProposeSiteMove {
  int components;
  Index own_length;
  Index whole_length;
  const SiteMove* moves;
  const double* field;  // from this rank's first slice on
  double* proposal;

  DQMC_KERNEL void operator()(Index k) const {
    const SiteMove move = moves[k / own_length];
    const double value = field[k / own_length * whole_length + k % own_length];
    proposal[k] = k % components == move.component ? move.scale * value + move.shift : value;
  }
};

}  // namespace dqmc
