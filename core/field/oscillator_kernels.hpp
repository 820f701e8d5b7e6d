// Harmonic oscillators along τ, as [walkers, ltrot, components]. The displacement X = b + b† of a
// free one is a chain X_l = decay X_{l−1} + width η_l with independent normal η, for any dτ. It is
// a ring at a temperature. In a ground state it is open, and starts with X_0 = η_0.
#pragma once

#include "core/base/random.hpp"

namespace dqmc {

struct Oscillator {
  double decay;    // e^{−ω dτ}
  double width;    // √(1 − decay²)
  double closure;  // 1/(1 − decay^ltrot)
  double source;   // the action has source · X on each slice
  double centre;   // of its reflections
};

struct OscillatorChains {
  int components;
  int ltrot;
  bool is_open;
  const Oscillator* oscillators;

  [[nodiscard]] DQMC_HOST_DEVICE Index length() const { return Index{ltrot} * components; }
};

// The free action, and on request the sources' too. One team for each walker and slice.
struct OscillatorAction {
  OscillatorChains chains;
  bool with_sources;
  const double* field;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const bool is_first = item % chains.ltrot == 0;
    const double* now = field + item * chains.components;
    const double* before = now - chains.components + (is_first ? chains.length() : 0);
    double sum = 0;
    team.each(chains.components, [&](Index k) {
      const Oscillator& own = chains.oscillators[k];
      const double noise =
          is_first && chains.is_open ? now[k] : (now[k] - own.decay * before[k]) / own.width;
      sum += noise * noise / 2 + (with_sources ? own.source * now[k] : 0);
    });
    sum = team.sum(sum);
    if (team.leads()) out[item] = sum;
  }
};

// With A the map from η to X: makes `values` A values, or A Aᵀ (values + source), and adds that to
// `out` if there is one. One element for each walker and component.
struct ColourNoise {
  OscillatorChains chains;
  double* values;
  bool is_gradient = false;
  bool with_sources = false;
  double* out = nullptr;
  double factor = 1;
  const double* walker_factors = nullptr;

  DQMC_KERNEL void operator()(Index k) const {
    const Oscillator own = chains.oscillators[k % chains.components];
    const Index step = chains.components;
    const Index first = k / step * chains.length() + k % step;
    const Index last = first + chains.length() - step;
    const auto gain = [&](Index at) { return chains.is_open && at == first ? 1 : own.width; };
    if (is_gradient) {
      const double source = with_sources ? own.source : 0;
      run(
          own, last, -step, [&](Index at) { return values[at] + source; },
          [&](Index at, double y) { values[at] = gain(at) * y; });
    }
    const double scale = out != nullptr ? factor * walker_factors[k / step] : 0;
    run(
        own, first, step, [&](Index at) { return gain(at) * values[at]; },
        [&](Index at, double y) { out != nullptr ? out[at] += scale * y : values[at] = y; });
  }

 private:
  // y ← decay · y + in(at)
  template <class In, class Out>
  DQMC_KERNEL void run(const Oscillator& own, Index start, Index step, const In& in,
                       const Out& write) const {
    double y = 0;
    for (int l = 0; l < chains.ltrot && !chains.is_open; ++l)
      y = own.decay * y + in(start + l * step);
    y *= own.closure;
    for (int l = 0; l < chains.ltrot; ++l) {
      y = own.decay * y + in(start + l * step);
      write(start + l * step, y);
    }
  }
};

// The exact free motion, where the momentum is kept as the velocity.
struct RotateOscillators {
  Index length;
  double time;
  const double* walker_factors;
  double* position;
  double* velocity;

  DQMC_KERNEL void operator()(Index k) const {
    const Complex point =
        unit_phase(-time * walker_factors[k / length]) * Complex{position[k], velocity[k]};
    position[k] = point.re;
    velocity[k] = point.im;
  }
};

// Two components change places on every slice. If they are the same one, it is reflected.
struct OscillatorMove {
  int first;
  int second;
};

struct MoveOscillators {
  OscillatorChains chains;
  const OscillatorMove* moves;
  const double* field;
  double* proposal;

  DQMC_KERNEL void operator()(Index k) const {
    const auto [first, second] = moves[k / chains.length()];
    const int own = static_cast<int>(k % chains.components);
    double value = field[k];
    if (own == first || own == second) {
      value = first == second ? 2 * chains.oscillators[own].centre - value
                              : field[k + first + second - 2 * own];
    }
    proposal[k] = value;
  }
};

struct ModeSlope {
  int mode;
  double slope;
};

// The hoppings and slices at which all modes together reverse the sign. One team for each walker.
struct CountReversals {
  OscillatorChains chains;
  int hoppings;
  const int* begin;  // of each hopping's slopes
  const ModeSlope* slopes;
  const double* field;
  double* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    double count = 0;
    team.each(chains.ltrot, hoppings, [&](int l, int hopping) {
      const double* slice = field + (walker * chains.ltrot + l) * chains.components;
      double factor = 1;
      for (int k = begin[hopping]; k < begin[hopping + 1]; ++k)
        factor += slopes[k].slope * slice[slopes[k].mode];
      count += factor < 0 ? 1 : 0;
    });
    count = team.sum(count);
    if (team.leads()) out[walker] = count;
  }
};

}  // namespace dqmc
