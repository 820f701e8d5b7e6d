#include "core/models/operators.hpp"

#include <algorithm>

namespace dqmc {

Operator density_of(int sites, int flavor) {
  return bilinear(sites, flavor, own_site(), flavor, own_site());
}

Operator double_occupancy_operator(int sites) {
  return density_of(sites, 0) * density_of(sites, 1);
}

Operator spin_z_operator(int sites) {
  return 0.5 * density_of(sites, 0) + -0.5 * density_of(sites, 1);
}

Operator spin_x_operator(int sites) {
  const Operator raising = bilinear(sites, 0, own_site(), 1, own_site());
  return 0.5 * (raising + adjoint(raising));
}

Operator pair_operator(int sites, const Stencil& partner) {
  return {sites, {{{1, 0}, {{false, 0, own_site()}, {false, 1, partner}}}}};
}

Operator green_operator(int sites, int flavors, const Stencil& stencil) {
  return {sites, {{{1 / std::sqrt(flavors), 0}, {{true, kSharedFlavor, stencil}}}}};
}

std::pair<Stencil, Stencil> ends_of(const SharedFermions& fermions, const Steps& steps) {
  const auto end = [&](int direction) {
    return make_stencil(1, [=](int, int anchor) {
      const Step step = steps(anchor);
      return Tap{fermions->lattice.site_before({step.bond, direction * step.direction}),
                 {step.direction != 0 ? 1.0 : 0.0, 0}};
    });
  };
  return {end(1), end(-1)};
}

Operator hop_operator(const SharedFermions& fermions, int anchors, const Steps& steps,
                      bool with_hopping) {
  const auto [from, to] = ends_of(fermions, steps);
  const Stencil bonds = make_stencil(1, [=](int, int anchor) {
    const Step step = steps(anchor);
    if (step.direction < 0 && fermions->layers.has_gauge_field())
      throw std::logic_error("a link must run along its bond");
    const Complex hopping = with_hopping ? fermions->lattice.hopping[step.bond] : Complex{1, 0};
    return Tap{step.bond, step.direction > 0 ? hopping : conj(hopping)};
  });
  Operator hop = bilinear(anchors, kEachFlavor, from, kEachFlavor, to);
  hop.terms.front().multipliers = {{bonds, fermions->layers.has_gauge_field()}};
  for (int k = 0; k < 4 && with_hopping; ++k) {
    if (std::ranges::none_of(fermions->lattice.spin_hopping, [&](const SpinBlock& block) {
          return abs2(block.at.at(k / 2).at(k % 2)) + abs2(block.at.at(k % 2).at(k / 2)) > 0;
        }))
      continue;
    const Stencil element = make_stencil(1, [=](int, int anchor) {
      const Step step = steps(anchor);
      const SpinBlock& block = fermions->lattice.spin_hopping[step.bond];
      return Tap{0, (step.direction > 0 ? block : block.adjoint()).at.at(k / 2).at(k % 2)};
    });
    hop = hop + bilinear(anchors, k / 2, from, k % 2, to);
    hop.terms.back().multipliers = {{element}};
  }
  return hop;
}

Operator kinetic_operator(const SharedFermions& fermions) {
  const Operator hop = hop_operator(
      fermions, fermions->lattice.bonds(), [](int bond) { return Step{bond, 1}; }, true);
  return -1.0 * (hop + adjoint(hop));
}

}  // namespace dqmc
