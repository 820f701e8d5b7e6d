// In a fixed field, Q = Σ λ_k n_k has ⟨e^{sQ}⟩ = det(1 + (e^{sλ} − 1) ρ). These kernels take X =
// λρ.
#pragma once

#include "core/backend/backend.hpp"
#include "core/measure/output.hpp"

namespace dqmc {

constexpr int kMoments = 4;

// The derivatives of ln det at s = 0, which are sums of traces of X, of X² and of the levels. One
// team for each walker and strip of columns, whose share goes to [walkers, parts, kMoments].
template <class Value>
struct SumCumulants {
  static constexpr int kStrip = 32;

  Matrices<Value> x;
  Matrices<Value> square;
  const double* levels;
  int copies;
  int first_part;
  int parts;
  Complex* shares;

  [[nodiscard]] static DQMC_HOST_DEVICE int strips(int side) {
    return (side + kStrip - 1) / kStrip;
  }
  [[nodiscard]] TeamLaunch launch() const {
    return {Index{x.count} * strips(x.rows), Index{kStrip} * (x.rows < 8 ? x.rows : 8)};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / strips(x.rows);
    const int strip = static_cast<int>(item % strips(x.rows));
    const int first = strip * kStrip;
    Value sums[kMoments]{};
    team.each(x.rows, x.rows - first < kStrip ? x.rows - first : kStrip, [&](int j, int row) {
      const int i = first + row;
      const Value back = x(walker, j, i);
      const Value twice = square(walker, i, j);
      const Value thrice = twice * back;
      sums[2] += 2.0 * thrice;
      sums[3] += 12 * levels[j] * thrice - 3 * levels[i] * levels[j] * (x(walker, i, j) * back) -
                 6.0 * (twice * square(walker, j, i));
      if (i != j) return;
      const double level = levels[i];
      sums[0] += back;
      sums[1] += level * back - twice;
      sums[2] += level * (level * back - 3.0 * twice);
      sums[3] += level * level * (level * back - 4.0 * twice);
    });
    for (int n = 0; n < kMoments; ++n) {
      const Complex sum{team.sum(real(sums[n])), kIsComplex<Value> ? team.sum(imag(sums[n])) : 0};
      if (team.leads())
        shares[(walker * parts + first_part + strip) * kMoments + n] = 1.0 * copies * sum;
    }
  }
};

// One element for each walker.
struct AddMoments {
  double constant;
  int parts;
  const Complex* shares;
  const Complex* factors;
  Output out;

  DQMC_KERNEL void operator()(Index walker) const {
    Complex sums[kMoments]{{constant, 0}};
    for (int k = 0; k < parts * kMoments; ++k)
      sums[k % kMoments] += shares[walker * parts * kMoments + k];
    const Complex first = sums[0];
    const Complex second = sums[1] + sums[0] * first;
    const Complex third = sums[2] + 2 * (sums[1] * first) + sums[0] * second;
    const Complex fourth =
        sums[3] + 3 * (sums[2] * first) + 3 * (sums[1] * second) + sums[0] * third;
    const Complex moments[kMoments]{first, second, third, fourth};
    for (int n = 0; n < kMoments; ++n) out.add(walker, n, real(factors[walker] * moments[n]));
  }
};

// 1 + (e^{iθλ} − 1) ρ. One element for each of its.
template <class Value>
struct TurnedDensity {
  Matrices<Value> x;
  const double* levels;
  double angle;
  Complex* out;

  DQMC_KERNEL void operator()(Index k) const {
    const int i = static_cast<int>(k % x.rows);
    const Complex gain = (1 / levels[i]) * (unit_phase(angle * levels[i]) - Complex{1, 0});
    out[k] = x.data[k] * gain + Complex{i == k / x.rows % x.rows ? 1.0 : 0.0, 0};
  }
};

// Multiplies ⟨e^{iθQ}⟩ at one angle by a block's. One element for each walker.
struct IncludeDeterminant {
  const LogDeterminant<Complex>* determinants;
  int copies;
  bool is_first;
  Complex* characters;

  DQMC_KERNEL void operator()(Index walker) const {
    constexpr double kLogOfZero = -700;
    const LogDeterminant<Complex> own = determinants[walker];
    const Complex value = own.log_abs > kLogOfZero ? exp(own.log_abs) * own.phase : Complex{};
    Complex product = is_first ? Complex{1, 0} : characters[walker];
    for (int copy = 0; copy < copies; ++copy) product = product * value;
    characters[walker] = product;
  }
};

// Re Σ weight · e^{−iθ shift} ⟨e^{iθQ}⟩ over some angles: one for a phase, and all for a
// probability.
struct FourierSum {
  int first;
  int count;
  double shift;
};

// One element for each walker and sum. The characters are [angles, walkers].
struct AddFourierSums {
  Index walkers;
  const FourierSum* sums;
  const double* angles;
  const double* weights;
  const Complex* characters;
  const Complex* factors;
  Output out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k % walkers;
    const FourierSum sum = sums[k / walkers];
    Complex total{};
    for (int a = sum.first; a < sum.first + sum.count; ++a)
      total += weights[a] * (unit_phase(-angles[a] * sum.shift) * characters[a * walkers + walker]);
    out.add(walker, k / walkers, real(factors[walker] * total));
  }
};

}  // namespace dqmc
