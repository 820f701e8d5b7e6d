#pragma once

#include "core/backend/matrices.hpp"
#include "core/measure/output.hpp"

namespace dqmc {

// ⟨Δ†_p Δ_q⟩ for the pairs Δ = c↑(k, a) c↓(−k, b), from the density matrices in k of the first spin
// and in −k of the second. One element for each walker and two pairs.
struct AddPairMatrix {
  Matrices<Complex> up;
  Matrices<Complex> down;
  int orbitals;
  const Complex* factors;
  Output pairs;
  Output occupations;  // [spin, k, a, a′]

  DQMC_KERNEL void operator()(Index element) const {
    const Index side = Index{up.rows} * orbitals;
    const Index walker = element / side / side;
    const int p = static_cast<int>(element / side % side);
    const int q = static_cast<int>(element % side);
    const auto second = [&](int pair) {
      return pair / orbitals / orbitals * orbitals + pair % orbitals;
    };
    pairs.add(walker, p * side + q,
              factors[walker] * up(walker, q / orbitals, p / orbitals) *
                  down(walker, second(q), second(p)));
    if (p != q) return;
    occupations.add(walker, p, factors[walker] * up(walker, second(p), p / orbitals));
    occupations.add(walker, side + p, factors[walker] * down(walker, second(p), p / orbitals));
  }
};

}  // namespace dqmc
