// Polynomials of a field of [walkers, ltrot, components], on the device. A slice is numbered
// through all walkers.
#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

struct FieldShape {
  int components;
  int ltrot;
  bool is_open;  // as in a ground state, where a product that reaches past an end is left out

  // Of the slice this many steps away, or −1.
  [[nodiscard]] DQMC_HOST_DEVICE Index beside(Index slice, int step) const {
    const int l = static_cast<int>(slice % ltrot) + step;
    if (l >= 0 && l < ltrot) return slice + step;
    return is_open ? -1 : slice + step - Index{step} * ltrot;
  }
};

// The values on the slices before, at and after one, and those of a second array.
struct NearSlice {
  DQMC_HOST_DEVICE NearSlice(FieldShape shape, const double* field, Index slice,
                             const double* of_extra = nullptr)
      : now(field + slice * shape.components), extra(of_extra) {
    const Index earlier = shape.beside(slice, -1);
    const Index later = shape.beside(slice, 1);
    before = earlier < 0 ? nullptr : field + earlier * shape.components;
    after = later < 0 ? nullptr : field + later * shape.components;
  }

  // A factor's code is 4 · component + step + 1.
  [[nodiscard]] DQMC_HOST_DEVICE double operator[](int code) const {
    const int place = code % 4;
    const double* values = place == 1 ? now : place == 0 ? before : place == 2 ? after : extra;
    return values != nullptr ? values[code / 4] : 0;
  }

  const double* now;
  const double* extra;
  const double* before;
  const double* after;
};

struct ProductCode {
  double coefficient;
  int first;  // of its factors
  int count;
};

struct Polynomials {
  FieldShape shape;
  int count;
  const int* begin;  // of each one's products
  const ProductCode* products;
  const int* factors;

  [[nodiscard]] DQMC_KERNEL double product(Index number, const NearSlice& values) const {
    const ProductCode own = products[number];
    double value = own.coefficient;
    for (int k = 0; k < own.count; ++k) value *= values[factors[own.first + k]];
    return value;
  }
  [[nodiscard]] DQMC_KERNEL double value(int number, const NearSlice& values) const {
    double sum = 0;
    for (int k = begin[number]; k < begin[number + 1]; ++k) sum += product(k, values);
    return sum;
  }
};

// One element for each slice and polynomial.
struct EvaluatePolynomials {
  Polynomials all;
  const double* field;
  const double* extra;
  int extra_components;
  double* out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index slice = k / all.count;
    out[k] = all.value(static_cast<int>(k % all.count),
                       {all.shape, field, slice, extra + slice * extra_components});
  }
};

// The first one, which may be long. One team for each slice.
struct SumPolynomial {
  Polynomials all;
  const double* field;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index slice, void* /*scratch*/) const {
    const NearSlice values(all.shape, field, slice);
    double sum = 0;
    team.each(all.begin[1], [&](Index k) { sum += all.product(k, values); });
    sum = team.sum(sum);
    if (team.leads()) out[slice] = sum;
  }
};

}  // namespace dqmc
