// With G ≈ (solution)(noise)†, a product of Green's functions between two places splits into a
// function of the later place times one of the earlier, so its sum over translations is an FFT.
// Places are anchors, numbered cell · kinds + kind; for most observables they are the sites.
#pragma once

#include <cstdint>

#include "core/measure/fourier.hpp"
#include "core/measure/output.hpp"
#include "core/parallel/time_split.hpp"

namespace dqmc {

// Each Green's function of a product takes a different noise vector; reusing one is biased.
constexpr int kMostLines = 4;
struct NoiseTuple {
  int vector[kMostLines];
};

struct NoiseArray {
  const Complex* values;
  Index walker_stride;
  Index vector_stride;
  Index slice_stride;
};

struct Tap {
  int site;
  Complex amplitude;
};

// Σ amplitude · array(site) over an anchor's taps, or its conjugate.
struct Factor {
  NoiseArray array;
  int line;
  bool conjugated;
  int width;
  const Tap* taps;  // [width, anchors]
};

struct FactorProduct {
  Complex coefficient;
  Range factors;
};

// One product at the earlier place, times a sum of products at the later one.
struct ContractionTerm {
  FactorProduct earlier;
  Range later;
};

// One observable's terms, for all walkers.
struct ChannelView {
  int anchors;
  int kinds;  // 0 if only sums over the anchors are wanted
  int tuple_count;
  int term_count;
  const NoiseTuple* tuples;
  const ContractionTerm* terms;
  const FactorProduct* products;
  const Factor* factors;
  const int* signs;  // of the anchors, for the staggered sum; may be null
  Fourier fourier;
  // For each walker, tuple and term: the earlier product, its conjugate's transform, and its plain
  // and staggered sums.
  Complex* earlier;

  [[nodiscard]] DQMC_HOST_DEVICE Index earlier_length() const { return Index{2} * anchors + 2; }
  [[nodiscard]] DQMC_HOST_DEVICE Index scratch_bytes() const {
    return kinds > 0 ? 2 * Index{sizeof(Complex)} * anchors : 0;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int by_kind(int anchor) const {
    return anchor % kinds * fourier.cells + anchor / kinds;
  }
  [[nodiscard]] DQMC_HOST_DEVICE double sign(int anchor) const {
    return signs != nullptr ? signs[anchor] : 0;
  }

  [[nodiscard]] DQMC_HOST_DEVICE Complex evaluate(const FactorProduct& product, Index walker,
                                                  int tuple, int slice, int anchor) const {
    Complex value = product.coefficient;
    for (int f = 0; f < product.factors.count; ++f) {
      const Factor& factor = factors[product.factors.first + f];
      const NoiseArray& array = factor.array;
      const Complex* vector = array.values + walker * array.walker_stride +
                              slice * array.slice_stride +
                              tuples[tuple].vector[factor.line] * array.vector_stride;
      Complex sum{};
      for (int k = 0; k < factor.width; ++k) {
        const Tap tap = factor.taps[Index{k} * anchors + anchor];
        sum = multiply_add(tap.amplitude, vector[tap.site], sum);
      }
      value = value * (factor.conjugated ? conj(sum) : sum);
    }
    return value;
  }
};

// One team for each walker, tuple and term.
struct TransformEarlier {
  ChannelView channel;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const int n = channel.anchors;
    const FactorProduct product = channel.terms[item % channel.term_count].earlier;
    const Index row = item / channel.term_count;
    auto* work = static_cast<Complex*>(scratch);
    Complex* out = channel.earlier + item * channel.earlier_length();
    Complex plain{};
    Complex staggered{};
    team.each(n, [&](Index k) {
      const int anchor = static_cast<int>(k);
      out[k] = channel.evaluate(product, row / channel.tuple_count,
                                static_cast<int>(row % channel.tuple_count), 0, anchor);
      plain += out[k];
      staggered += channel.sign(anchor) * out[k];
      if (channel.kinds > 0) work[channel.by_kind(anchor)] = conj(out[k]);
    });
    plain = team.sum(plain);
    staggered = team.sum(staggered);
    if (team.leads()) {
      out[Index{2} * n] = plain;
      out[Index{2} * n + 1] = staggered;
    }
    if (channel.kinds == 0) return;
    team.sync();
    const Complex* modes = channel.fourier.transform(team, channel.kinds, work, work + n);
    team.each(n, [&](Index k) { out[n + k] = modes[k]; });
  }
};

// The slices of a pass, as separations from the source. Past this rank's own comes τ = β.
struct SourceSlices {
  int ltrot;
  int source;
  Range own;
  int count;

  [[nodiscard]] DQMC_HOST_DEVICE int separation(int slice) const {
    return slice == own.count ? ltrot : (own.first + slice - source + ltrot) % ltrot;
  }
};

struct ChannelSums {
  double local;  // of the terms in which both places are the same
  double uniform;
  double staggered;
};

// One team for each walker and slice.
struct ContractLater {
  ChannelView channel;
  SourceSlices slices;
  Complex* modes;           // [walkers, slices, kinds, kinds, cells]
  const Complex* phases;    // of the displacements; may be null
  Output correlator, each;  // `each` takes the local terms, anchor by anchor
  ChannelSums* sums;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Index walker = item / slices.count;
    const int slice = static_cast<int>(item % slices.count);
    const int n = channel.anchors;
    const int kinds = channel.kinds;
    const double share = 1.0 / channel.tuple_count;
    auto* work = static_cast<Complex*>(scratch);
    Complex* total = modes + item * kinds * n;
    team.each(n, [&](Index k) {
      for (Index b = 0; b < kinds; ++b) total[b * n + k] = {};
    });
    ChannelSums own{};
    const Complex* earlier = channel.earlier + walker * channel.tuple_count * channel.term_count *
                                                   channel.earlier_length();
    for (int tuple = 0; tuple < channel.tuple_count; ++tuple) {
      for (int term = 0; term < channel.term_count; ++term, earlier += channel.earlier_length()) {
        const Range later = channel.terms[term].later;
        team.each(n, [&](Index k) {
          const int anchor = static_cast<int>(k);
          Complex value{};
          for (int p = 0; p < later.count; ++p) {
            value +=
                channel.evaluate(channel.products[later.first + p], walker, tuple, slice, anchor);
          }
          const double local = (value * earlier[k]).re;
          own.local += local;
          own.uniform += (value * earlier[Index{2} * n]).re;
          own.staggered += channel.sign(anchor) * (value * earlier[Index{2} * n + 1]).re;
          each.add(walker, k, share * local);
          if (kinds > 0) work[channel.by_kind(anchor)] = value;
        });
        if (kinds > 0) accumulate(team, work, earlier + n, total);
      }
    }
    own = {share * team.sum(own.local), share * team.sum(own.uniform),
           share * team.sum(own.staggered)};
    if (team.leads()) sums[item] = own;
    for (int b = 0; b < kinds; ++b)
      transform_back(team, walker, slice, b, total + Index{b} * n, work);
  }

 private:
  // The total is the conjugate of the correlator's transform, as [b, a, q].
  template <class Team>
  DQMC_KERNEL void accumulate(const Team& team, Complex* work, const Complex* earlier,
                              Complex* total) const {
    const int n = channel.anchors;
    const int cells = channel.fourier.cells;
    team.sync();
    const Complex* later = channel.fourier.transform(team, channel.kinds, work, work + n);
    team.each(channel.kinds, cells, [&](int a, int q) {
      const Index k = Index{a} * cells + q;
      for (Index b = 0; b < channel.kinds; ++b)
        total[b * n + k] += conj(later[k]) * earlier[b * cells + q];
    });
    team.sync();
  }

  template <class Team>
  DQMC_KERNEL void transform_back(const Team& team, Index walker, int slice, int b,
                                  const Complex* total, Complex* work) const {
    const int cells = channel.fourier.cells;
    const Index kinds = channel.kinds;
    team.sync();
    team.each(channel.anchors, [&](Index k) { work[k] = total[k]; });
    team.sync();
    const Complex* values =
        channel.fourier.transform(team, channel.kinds, work, work + channel.anchors);
    const double scale = 1.0 / channel.tuple_count / cells / cells;
    team.each(channel.kinds, cells, [&](int a, int r) {
      const Complex value = scale * conj(values[Index{a} * cells + r]);
      correlator.add(walker, ((slices.separation(slice) * kinds + a) * kinds + b) * cells + r,
                     phases != nullptr ? phases[r] * value : value);
    });
  }
};

// Divides the sums by ndim. All but `local_in_tau` are integrated over τ, unless dτ is 0. One
// element for each walker.
struct AddChannelSums {
  SourceSlices slices;
  int ndim;
  double dtau;
  const ChannelSums* sums;
  Output local, uniform, staggered, local_in_tau;

  DQMC_KERNEL void operator()(Index walker) const {
    for (int slice = 0; slice < slices.count; ++slice) {
      const ChannelSums own = sums[walker * slices.count + slice];
      const int l = slices.separation(slice);
      const double trapezoid = l == 0 || l == slices.ltrot ? dtau / 2 : dtau;
      const double weight = (dtau > 0 ? trapezoid : 1) / ndim;
      local.add(walker, 0, weight * own.local);
      uniform.add(walker, 0, weight * own.uniform);
      staggered.add(walker, 0, weight * own.staggered);
      local_in_tau.add(walker, l, own.local / ndim);
    }
  }
};

}  // namespace dqmc
