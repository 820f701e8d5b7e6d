// Wick contractions for Nf flavours that share one Green's function.
#pragma once

#include "core/base/scalar.hpp"

namespace dqmc {

// amplitude · c†_i c_j + h.c., summed over flavours.
struct Hop {
  int i;
  int j;
  Complex amplitude;
};

struct Wick {
  const Complex* green;  // ⟨c_i c†_j⟩, column-major
  int ndim;
  double flavors;

  // ⟨c_i c†_j⟩ and ⟨c†_i c_j⟩
  [[nodiscard]] DQMC_HOST_DEVICE Complex particle(int i, int j) const {
    return green[Index{j} * ndim + i];
  }
  [[nodiscard]] DQMC_HOST_DEVICE Complex hole(int i, int j) const {
    return Complex{i == j ? 1.0 : 0.0, 0} - particle(j, i);
  }
  [[nodiscard]] DQMC_HOST_DEVICE Complex exchange(int i, int j) const {
    return hole(i, j) * particle(i, j);
  }
  // ⟨n_i⟩ − Nf/2; the model is half filled, so it is the density's connected part.
  [[nodiscard]] DQMC_HOST_DEVICE Complex charge(int i) const {
    return flavors * (hole(i, i) - Complex{0.5, 0});
  }

  [[nodiscard]] DQMC_HOST_DEVICE double spin_spin(int i, int j) const {
    return 0.5 * exchange(i, j).re;
  }
  [[nodiscard]] DQMC_HOST_DEVICE double charge_charge(int i, int j) const {
    return (charge(i) * charge(j) + flavors * exchange(i, j)).re;
  }

  [[nodiscard]] DQMC_HOST_DEVICE Complex hop(const Hop& a) const {
    return flavors * (a.amplitude * hole(a.i, a.j) + conj(a.amplitude) * hole(a.j, a.i));
  }
  [[nodiscard]] DQMC_HOST_DEVICE double hop_hop(const Hop& a, const Hop& b) const {
    const auto with_b = [&](int p, int q) {
      return b.amplitude * hole(p, b.j) * particle(q, b.i) +
             conj(b.amplitude) * hole(p, b.i) * particle(q, b.j);
    };
    return (hop(a) * hop(b) +
            flavors * (a.amplitude * with_b(a.i, a.j) + conj(a.amplitude) * with_b(a.j, a.i)))
        .re;
  }

  [[nodiscard]] DQMC_HOST_DEVICE double dimer(int i, int j) const {
    return (flavors * flavors - 1) * exchange(i, j).re;
  }
  // ⟨D(a, b) D(c, d)⟩. The SU(Nf) generators are traceless, so only the nine contractions that join
  // no spin to itself remain: three pairs of loops through two spins, and six loops through all.
  [[nodiscard]] DQMC_HOST_DEVICE double dimer_dimer(int a, int b, int c, int d) const {
    struct Line {
      Complex on;    // from the earlier spin to the later
      Complex back;  // and the other way
    };
    const auto line = [&](int i, int j) { return Line{hole(i, j), -particle(i, j)}; };
    const Line ab = line(a, b);
    const Line ac = line(a, c);
    const Line ad = line(a, d);
    const Line bc = line(b, c);
    const Line bd = line(b, d);
    const Line cd = line(c, d);
    const auto pairs = [](const Line& x, const Line& y) { return x.on * x.back * y.on * y.back; };
    const Complex adjacent = ab.on * bc.on * cd.on * ad.back + ad.on * cd.back * bc.back * ab.back +
                             ab.on * bd.on * cd.back * ac.back + ac.on * cd.on * bd.back * ab.back;
    const Complex crossed = ac.on * bc.back * bd.on * ad.back + ad.on * bd.back * bc.on * ac.back;
    const double generators = flavors * flavors - 1;
    return generators * (generators * pairs(ab, cd) + pairs(ac, bd) + pairs(ad, bc) +
                         (1 / flavors) * (crossed - generators * adjacent))
                            .re;
  }
};

}  // namespace dqmc
