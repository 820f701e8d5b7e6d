// M and its derivative. Vectors are [walkers, systems_per_walker, ltrot, ndim].
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// out = M in, or M† in. One team for each system and slice.
struct ApplyFermionMatrix {
  SliceOperator<Complex> op;
  int systems_per_walker;
  Form form;
  const Complex* in;
  Complex* out;

  [[nodiscard]] TeamLaunch launch() const {
    return {Index{op.walkers} * systems_per_walker * op.ltrot, op.longest_family,
            op.ndim * Index{sizeof(Complex)}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Index system = item / op.ltrot;
    const int l = static_cast<int>(item % op.ltrot);
    const bool adjoint = form == Form::kAdjoint;
    const int slice = adjoint ? l : op.previous(l);
    const Complex* source = in + (system * op.ltrot + (adjoint ? op.next(l) : slice)) * op.ndim;
    auto* work = static_cast<Complex*>(scratch);
    team.each(op.ndim, [&](Index i) { work[i] = source[i]; });
    team.sync();
    apply_slice(team, op, system / systems_per_walker, {.adjoint = adjoint}, {work, 1, slice, 0});
    team.each(op.ndim, [&](Index i) {
      out[item * op.ndim + i] = in[item * op.ndim + i] - op.corner(slice) * work[i];
    });
  }
};

// For S = Σ b† (M†M)⁻¹ b and x = (M†M)⁻¹ b, the g in dS = Re Σ g dzep, for changes that keep
// |zep| = 1. One team for each walker and slice.
struct PhaseGradient {
  SliceOperator<Complex> op;
  int systems_per_walker;
  const Complex* x;
  Complex* gradient;

  [[nodiscard]] TeamLaunch launch() const {
    return {Index{op.walkers} * op.ltrot, op.longest_family, op.ndim * Index{2 * sizeof(Complex)}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const Index walker = item / op.ltrot;
    const int l = static_cast<int>(item % op.ltrot);
    auto* right = static_cast<Complex*>(scratch);
    Complex* left = right + op.ndim;
    team.each(op.bonds, [&](Index b) { gradient[item * op.bonds + b] = {}; });
    for (int k = 0; k < systems_per_walker; ++k) {
      const Complex* system = x + (walker * systems_per_walker + k) * op.volume();
      team.each(op.ndim, [&](Index i) { right[i] = system[Index{l} * op.ndim + i]; });
      team.sync();
      apply_slice(team, op, walker, {}, {right, 1, l, 0});
      team.each(op.ndim, [&](Index i) {
        left[i] = system[Index{op.next(l)} * op.ndim + i] - op.corner(l) * right[i];
      });
      team.sync();
      unwind(team, walker, l, left, right);
    }
  }

 private:
  // dS = 2 corner Re(left† dB x_l). Takes the factors of B off `right` and puts them on `left`, so
  // that at each stage the two enclose that stage's F.
  template <class Team>
  DQMC_KERNEL void unwind(const Team& team, Index walker, int l, Complex* left,
                          Complex* right) const {
    const Complex* zep = op.zep_of(walker, l);
    Complex* out = gradient + (walker * op.ltrot + l) * op.bonds;
    for (int stage = 0; stage < 2 * op.nfam; ++stage) {
      if (stage == op.nfam && op.diagonal != nullptr) {
        team.each(op.ndim, [&](Index i) {
          const Complex d = op.diagonal_of(walker, l)[i];
          left[i] = conj(d) * left[i];
          right[i] = reciprocal(d) * right[i];
        });
        team.sync();
      }
      const int begin = op.family_begin[op.family_at(stage)];
      team.each(op.family_begin[op.family_at(stage) + 1] - begin, [&](Index member) {
        const Index b = begin + member;
        const int i = op.l_bonds[b].i;
        const int j = op.l_bonds[b].j;
        const Mixing mixing = op.mixing[b];
        const Complex hop = mixing.s * zep[b];
        mix(mixing.c, -hop, right[i], right[j]);
        out[b] +=
            (2 * op.corner(l) * mixing.s) * (conj(left[i]) * right[j] + left[j] * conj(right[i]));
        mix(mixing.c, hop, left[i], left[j]);
      });
      team.sync();
    }
  }
};

}  // namespace dqmc
