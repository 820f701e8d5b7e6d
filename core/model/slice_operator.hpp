// One time slice, B_l = F_1 ⋯ F_nfam D_l F_nfam ⋯ F_1, as kernels see it.
#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// 0-based sites.
struct alignas(8) Bond {
  int i;
  int j;

  friend bool operator==(const Bond&, const Bond&) = default;
};

// cosh and sinh of t dτ/2.
struct alignas(16) Mixing {
  double c;
  double s;
};

// A bond's block of F, where hop = s · zep; zem is conj(zep), so it is never stored.
template <class Real, class Scalar>
DQMC_HOST_DEVICE void mix(Real c, const Scalar& hop, Scalar& at_i, Scalar& at_j) {
  const Scalar new_i = multiply_add(hop, at_j, c * at_i);
  at_j = multiply_add(conj(hop), at_i, c * at_j);
  at_i = new_i;
}

// Which function of B_l to apply. The F are Hermitian, so each keeps their order.
struct SliceForm {
  bool adjoint = false;
  bool inverse = false;
  bool half = false;  // Λ alone
};

template <class Scalar>
struct SliceOperator {
  int ndim;
  int nfam;
  int bonds;
  int longest_family;
  int ltrot;  // this rank's slices
  int walkers;
  int zep_stride;           // bonds, or 0 if all walkers and slices share their phases
  const int* family_begin;  // [nfam + 1]
  const Bond* l_bonds;      // [bonds]
  const Mixing* mixing;     // [bonds]
  const Scalar* zep;        // [walkers, ltrot, bonds], unit phases
  const Scalar* diagonal;   // [walkers, ltrot, ndim], or null for D = 1
  bool closes = true;       // whether the last slice is the last of τ
  // [walkers, ltrot + 1, ndim]. If it is there, B_l stands for conj(frame_{l+1}) B_l frame_l.
  const Scalar* frame = nullptr;

  template <class Other>
  [[nodiscard]] SliceOperator<Other> with_fields(const Other* other_zep,
                                                 const Other* other_diagonal,
                                                 const Other* other_frame) const {
    return {ndim,         nfam,    bonds,  longest_family, ltrot,          walkers, zep_stride,
            family_begin, l_bonds, mixing, other_zep,      other_diagonal, closes,  other_frame};
  }

  [[nodiscard]] DQMC_HOST_DEVICE Index volume() const { return Index{ndim} * ltrot; }
  [[nodiscard]] DQMC_HOST_DEVICE int next(int l) const { return l + 1 == ltrot ? 0 : l + 1; }
  [[nodiscard]] DQMC_HOST_DEVICE int previous(int l) const { return l == 0 ? ltrot - 1 : l - 1; }
  // (Mψ)_{l+1} = ψ_{l+1} − corner(l) B_l ψ_l
  [[nodiscard]] DQMC_HOST_DEVICE double corner(int l) const {
    return closes && l + 1 == ltrot ? -1 : 1;
  }
  [[nodiscard]] DQMC_HOST_DEVICE const Scalar* zep_of(Index walker, int l) const {
    return zep + (walker * ltrot + l) * zep_stride;
  }
  [[nodiscard]] DQMC_HOST_DEVICE const Scalar* diagonal_of(Index walker, int l) const {
    return diagonal + (walker * ltrot + l) * ndim;
  }
  [[nodiscard]] DQMC_HOST_DEVICE const Scalar* frame_of(Index walker, int l) const {
    return frame + (walker * (ltrot + 1) + l) * ndim;
  }
  // The family at each of the 2 nfam stages of B.
  [[nodiscard]] DQMC_HOST_DEVICE int family_at(int stage) const {
    return stage < nfam ? stage : 2 * nfam - 1 - stage;
  }
};

// Consecutive vectors of ndim elements; number k belongs to slice `slice + k · slice_step`.
template <class Scalar>
struct SliceVectors {
  Scalar* data;
  int count;
  int slice;
  int slice_step;
};

// Applies B in place. The team must have synchronized since writing the vectors, and has on return.
template <class Team, class Scalar>
DQMC_KERNEL void apply_slice(const Team& team, const SliceOperator<Scalar>& op, Index walker,
                             SliceForm form, const SliceVectors<Scalar>& vectors) {
  const double direction = form.inverse ? -1 : 1;
  const auto turn = [&](bool after) {
    if (op.frame == nullptr) return;
    team.each(vectors.count, op.ndim, [&](int k, int site) {
      const int l = vectors.slice + k * vectors.slice_step + (after != form.adjoint ? 1 : 0);
      const Scalar phase = op.frame_of(walker, l)[site];
      Scalar& value = vectors.data[Index{k} * op.ndim + site];
      value = (after ? conj(phase) : phase) * value;
    });
    team.sync();
  };
  turn(false);
  for (int stage = 0; stage < (form.half ? 1 : 2) * op.nfam; ++stage) {
    if (stage == op.nfam && op.diagonal != nullptr) {
      team.each(vectors.count, op.ndim, [&](int k, int site) {
        Scalar d = op.diagonal_of(walker, vectors.slice + k * vectors.slice_step)[site];
        if (form.adjoint) d = conj(d);
        if (form.inverse) d = reciprocal(d);
        Scalar& value = vectors.data[Index{k} * op.ndim + site];
        value = d * value;
      });
      team.sync();
    }
    const int family = op.family_at(stage);
    const int begin = op.family_begin[family];
    team.each(vectors.count, op.family_begin[family + 1] - begin, [&](int k, int member) {
      const int b = begin + member;
      const Scalar z = op.zep_of(walker, vectors.slice + k * vectors.slice_step)[b];
      const Bond bond = op.l_bonds[b];
      const Mixing mixing = op.mixing[b];
      Scalar* vector = vectors.data + Index{k} * op.ndim;
      Scalar at_i = vector[bond.i];
      Scalar at_j = vector[bond.j];
      mix(mixing.c, (direction * mixing.s) * z, at_i, at_j);
      vector[bond.i] = at_i;
      vector[bond.j] = at_j;
    });
    team.sync();
  }
  turn(true);
}

}  // namespace dqmc
