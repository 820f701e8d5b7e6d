// The observables of the gauge model's fermions, for the stochastic estimator.
#include "core/measure/stochastic/polynomial.hpp"
#include "core/measure/wick.hpp"

namespace dqmc {
namespace {

using Contractions = Wick<NoiseLines>;
using Site = NoiseLines::Site;

// One bond for each anchor, or none where the step has no direction.
struct BondStencils {
  BondStencils(const Lattice& lattice, const std::vector<Step>& steps) {
    const auto of = [&](const std::function<int(int)>& site) {
      return make_stencil(1, static_cast<int>(steps.size()), [&](int, int anchor) {
        return Tap{site(steps[anchor].bond), {steps[anchor].direction != 0 ? 1.0 : 0.0, 0}};
      });
    };
    i = of([&](int b) { return lattice.l_bonds[b].i; });
    j = of([&](int b) { return lattice.l_bonds[b].j; });
    bond = of([](int b) { return b; });
  }

  [[nodiscard]] Contractions::Hop hop(const Contractions& wick, bool later) const {
    return {{i, later}, {j, later}, wick.phase({bond, later})};
  }

  Stencil i, j, bond;
};

void add_bond_channels(const Config& config, const Contractions& wick,
                       std::vector<Channel>& channels) {
  const int n = config.lattice.ndim;
  const BondStencils x(config.lattice, config.lattice.steps_of_hopping[0]);
  const std::string suffix = wick.displaced ? "_tau" : "";
  channels.push_back({wick.dimer_dimer({x.i}, {x.j}, {x.i, false}, {x.j, false}), n, wick.displaced,
                      "dimer_full_r" + suffix});
  channels.push_back({wick.hop_hop(x.hop(wick, true), x.hop(wick, false)), n, wick.displaced,
                      "bond_full_r" + suffix});
  if (wick.displaced) return;
  channels.push_back({.polynomial = wick.dimer({x.i}, {x.j}), .anchors = n, .each = "dimer_site"});
  channels.push_back(
      {.polynomial = wick.hop(x.hop(wick, true)), .anchors = n, .each = "bond_site"});
}

}  // namespace

std::vector<Channel> gauge_channels(const Config& config) {
  const Lattice& lattice = config.lattice;
  const int n = lattice.ndim;
  const double flavors = config.model.flavors;
  const Contractions now{{false}, flavors};
  const Contractions in_tau{{true}, flavors};
  const Site i{make_stencil(1, n, [](int, int site) { return Tap{site, {1, 0}}; })};
  const Site j{i.stencil, false};
  std::vector<Step> all(lattice.bonds());
  for (int b = 0; b < lattice.bonds(); ++b) all[b] = {b, 1};
  const Polynomial hopping = now.hop(BondStencils(lattice, all).hop(now, true));

  std::vector<Channel> channels{
      {.polynomial = flavors * now.hole(i, i), .anchors = n, .local = "density"},
      {.polynomial = -config.model.t * hopping,
       .anchors = lattice.bonds(),
       .local = "kinetic_energy"},
      {.polynomial = now.hole(i, i) * now.hole(i, i), .anchors = n, .local = "double_occupancy"},
      {now.spin_spin(i, j), n, false, "spin_r", "spin_uniform", "spin_af"},
      {now.charge_charge(i, j), n, false, "density_r"},
      {.polynomial = config.time.beta() * now.charge_charge(i, j),
       .anchors = n,
       .uniform = "compressibility"},
      {.polynomial = in_tau.particle(i, j),
       .anchors = n,
       .displaced = true,
       .local_in_tau = "green_local_tau"},
      {in_tau.spin_spin(i, j), n, true, "spin_r_tau", "chi_spin_uniform", "chi_spin_af", "",
       "spin_local_tau"},
      {in_tau.charge_charge(i, j), n, true, "density_r_tau"},
      {.polynomial = in_tau.hole(i, j) * in_tau.hole(i, j),
       .anchors = n,
       .displaced = true,
       .local = "chi_pair_s"}};
  if (lattice.grid().lx > 1) {
    for (const Contractions& wick : {now, in_tau}) add_bond_channels(config, wick, channels);
  }
  return channels;
}

}  // namespace dqmc
