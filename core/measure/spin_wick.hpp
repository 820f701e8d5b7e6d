// Wick contractions of two spins, between a later time τ and time 0. The two may be the same.
#pragma once

#include "core/backend/matrices.hpp"
#include "core/model/hubbard_kernels.hpp"

namespace dqmc {

// The lines between site i at τ and site j at 0, for each spin.
template <class Scalar>
struct Lines {
  Scalar particle[2];  // ⟨c_i c†_j⟩
  Scalar hole[2];      // ⟨c†_i c_j⟩

  // The connected parts of ⟨n n⟩ and of 4 ⟨Sz Sz⟩.
  [[nodiscard]] DQMC_HOST_DEVICE Scalar exchange() const {
    return hole[0] * particle[0] + hole[1] * particle[1];
  }
  [[nodiscard]] DQMC_HOST_DEVICE Scalar spin_xx() const {
    return 0.25 * (hole[0] * particle[1] + hole[1] * particle[0]);
  }
  [[nodiscard]] DQMC_HOST_DEVICE Scalar pair() const { return hole[0] * hole[1]; }
  [[nodiscard]] DQMC_HOST_DEVICE Scalar green() const { return 0.5 * (particle[0] + particle[1]); }
};

template <class Scalar>
struct SiteMeans {
  Scalar charge;  // n↑ + n↓
  Scalar moment;  // n↑ − n↓
};

// amplitude · c†_i c_j, summed over spins.
template <class Scalar>
struct Link {
  int i;
  int j;
  Scalar amplitude;
};

// What the Green's functions of one slice imply. Sums are weighted by the phase of the weight.
template <class Scalar>
struct SpinWick {
  int ndim;
  SpinSymmetry symmetry;
  const int* sublattice;  // zeros if there is none
  const LogDeterminant<Scalar>* determinants;
  const Scalar* particle;
  const Scalar* hole;                // conjugated, as in GreenView
  const SiteMeans<Scalar>* later;    // [walkers, ndim]
  const SiteMeans<Scalar>* earlier;  // likewise

  [[nodiscard]] DQMC_HOST_DEVICE Scalar phase(Index walker) const {
    if (symmetry >= SpinSymmetry::kConjugate) return from_real<Scalar>(1);
    const int spins = spins_of(symmetry);
    return determinants[walker * spins].phase * determinants[walker * spins + spins - 1].phase;
  }

  [[nodiscard]] DQMC_HOST_DEVICE Lines<Scalar> lines(Index walker, int i, int j) const {
    const Index area = Index{ndim} * ndim;
    const Index k = walker * spins_of(symmetry) * area + (j * ndim + i);
    const Scalar up = particle[k];
    const Scalar up_hole = conj(hole[k]);
    if (symmetry == SpinSymmetry::kNone) {
      return {{up, particle[k + area]}, {up_hole, conj(hole[k + area])}};
    }
    if (symmetry == SpinSymmetry::kEqual) return {{up, up}, {up_hole, up_hole}};
    if (symmetry == SpinSymmetry::kConjugate) return {{up, conj(up)}, {up_hole, conj(up_hole)}};
    const bool same = sublattice[i] == sublattice[j];
    return {{up, conj(same ? up_hole : -up_hole)}, {up_hole, conj(same ? up : -up)}};
  }

  // lines().hole[1] = staggering() · down_hole(), and the first is the same for any neighbours of
  // the two sites.
  [[nodiscard]] DQMC_HOST_DEVICE double staggering(int i, int j) const {
    return symmetry == SpinSymmetry::kParticleHole && sublattice[i] != sublattice[j] ? -1 : 1;
  }
  [[nodiscard]] DQMC_HOST_DEVICE Scalar down_hole(Index walker, int i, int j) const {
    const Scalar* matrices = symmetry == SpinSymmetry::kParticleHole ? particle : hole;
    const Scalar value =
        matrices[((walker + 1) * spins_of(symmetry) - 1) * ndim * ndim + (j * ndim + i)];
    return symmetry == SpinSymmetry::kConjugate ? value : conj(value);
  }

  [[nodiscard]] DQMC_HOST_DEVICE Scalar charge_charge(Index walker, int i, int j,
                                                      const Lines<Scalar>& between) const {
    return later[walker * ndim + i].charge * earlier[walker * ndim + j].charge + between.exchange();
  }
  [[nodiscard]] DQMC_HOST_DEVICE Scalar spin_zz(Index walker, int i, int j,
                                                const Lines<Scalar>& between) const {
    return 0.25 * (later[walker * ndim + i].moment * earlier[walker * ndim + j].moment +
                   between.exchange());
  }

  // At equal times: the mean of the link plus `sign` times its conjugate.
  [[nodiscard]] DQMC_HOST_DEVICE Scalar both_ways(Index walker, const Link<Scalar>& link,
                                                  double sign) const {
    const Lines<Scalar> forth = lines(walker, link.i, link.j);
    const Lines<Scalar> back = lines(walker, link.j, link.i);
    return link.amplitude * (forth.hole[0] + forth.hole[1]) +
           (sign * conj(link.amplitude)) * (back.hole[0] + back.hole[1]);
  }

  // The connected part of ⟨(a − a†)(τ) (b − b†)(0)⟩.
  [[nodiscard]] DQMC_HOST_DEVICE Scalar flow_flow(Index walker, const Link<Scalar>& a,
                                                  const Link<Scalar>& b) const {
    const Lines<Scalar> ii = lines(walker, a.i, b.i);
    const Lines<Scalar> ij = lines(walker, a.i, b.j);
    const Lines<Scalar> ji = lines(walker, a.j, b.i);
    const Lines<Scalar> jj = lines(walker, a.j, b.j);
    const auto loop = [](const Lines<Scalar>& created, const Lines<Scalar>& destroyed) {
      return created.hole[0] * destroyed.particle[0] + created.hole[1] * destroyed.particle[1];
    };
    return a.amplitude * (b.amplitude * loop(ij, ji) - conj(b.amplitude) * loop(ii, jj)) -
           conj(a.amplitude) * (b.amplitude * loop(jj, ii) - conj(b.amplitude) * loop(ji, ij));
  }
};

}  // namespace dqmc
