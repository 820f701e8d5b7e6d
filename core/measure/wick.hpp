// Wick contractions for Nf flavours that share one Green's function. `Lines` gives ⟨c_i c†_j⟩ and
// ⟨c†_i c_j⟩, as numbers or as symbols; i is never at an earlier time than j.
#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

template <class Lines>
struct Wick : Lines {
  using Site = typename Lines::Site;
  using Value = typename Lines::Value;
  using Lines::hole;
  using Lines::particle;

  // amplitude · c†_i c_j + h.c., summed over flavours.
  struct Hop {
    Site i;
    Site j;
    Value amplitude;
  };

  double flavors;

  [[nodiscard]] DQMC_HOST_DEVICE Value exchange(const Site& i, const Site& j) const {
    return hole(i, j) * particle(i, j);
  }

  // ⟨n_i⟩ − Nf/2; the model is half filled, so it is the density's connected part.
  [[nodiscard]] DQMC_HOST_DEVICE Value charge(const Site& i) const {
    return flavors * (hole(i, i) - Complex{0.5, 0});
  }
  [[nodiscard]] DQMC_HOST_DEVICE Value spin_spin(const Site& i, const Site& j) const {
    return 0.5 * exchange(i, j);
  }
  [[nodiscard]] DQMC_HOST_DEVICE Value charge_charge(const Site& i, const Site& j) const {
    return charge(i) * charge(j) + flavors * exchange(i, j);
  }

  [[nodiscard]] DQMC_HOST_DEVICE Value hop(const Hop& a) const {
    return flavors * (a.amplitude * hole(a.i, a.j) + conj(a.amplitude) * hole(a.j, a.i));
  }
  [[nodiscard]] DQMC_HOST_DEVICE Value hop_hop(const Hop& a, const Hop& b) const {
    const auto with_b = [&](const Site& p, const Site& q) {
      return b.amplitude * hole(p, b.j) * particle(q, b.i) +
             conj(b.amplitude) * hole(p, b.i) * particle(q, b.j);
    };
    return hop(a) * hop(b) +
           flavors * (a.amplitude * with_b(a.i, a.j) + conj(a.amplitude) * with_b(a.j, a.i));
  }

  [[nodiscard]] DQMC_HOST_DEVICE Value dimer(const Site& i, const Site& j) const {
    return (flavors * flavors - 1) * exchange(i, j);
  }
  // ⟨D(a, b) D(c, d)⟩. The SU(Nf) generators are traceless, so only the nine contractions that join
  // no spin to itself remain: three pairs of loops through two spins, and six loops through all.
  [[nodiscard]] DQMC_HOST_DEVICE Value dimer_dimer(const Site& a, const Site& b, const Site& c,
                                                   const Site& d) const {
    struct Line {
      Value on;    // from the spin on the left to the one on the right
      Value back;  // and the other way
    };
    const auto line = [&](const Site& i, const Site& j) {
      return Line{hole(i, j), -particle(i, j)};
    };
    const Line ab = line(a, b);
    const Line ac = line(a, c);
    const Line ad = line(a, d);
    const Line bc = line(b, c);
    const Line bd = line(b, d);
    const Line cd = line(c, d);
    const auto pairs = [](const Line& x, const Line& y) { return x.on * x.back * y.on * y.back; };
    const Value adjacent = ab.on * bc.on * cd.on * ad.back + ad.on * cd.back * bc.back * ab.back +
                           ab.on * bd.on * cd.back * ac.back + ac.on * cd.on * bd.back * ab.back;
    const Value crossed = ac.on * bc.back * bd.on * ad.back + ad.on * bd.back * bc.on * ac.back;
    const double generators = flavors * flavors - 1;
    return generators * (generators * pairs(ab, cd) + pairs(ac, bd) + pairs(ad, bc) +
                         (1 / flavors) * (crossed - generators * adjacent));
  }
};

// One walker's column-major Green's functions, between τ and 0. At equal times all sites are later.
struct GreenLines {
  struct Site {
    int index;
    bool later = true;
  };
  using Value = Complex;

  int ndim;
  const Complex* later;
  const Complex* earlier;
  const Complex* across_particle;  // ⟨c_i(τ) c†_j(0)⟩
  const Complex* across_hole;      // conj ⟨c†_i(τ) c_j(0)⟩

  [[nodiscard]] DQMC_HOST_DEVICE Complex particle(Site i, Site j) const {
    const Complex* same_time = i.later ? later : earlier;
    return (i.later == j.later ? same_time : across_particle)[Index{j.index} * ndim + i.index];
  }
  [[nodiscard]] DQMC_HOST_DEVICE Complex hole(Site i, Site j) const {
    if (i.later != j.later) return conj(across_hole[Index{j.index} * ndim + i.index]);
    return Complex{i.index == j.index ? 1.0 : 0.0, 0} - particle(j, i);
  }
};

}  // namespace dqmc
