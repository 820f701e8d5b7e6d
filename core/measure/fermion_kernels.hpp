// Observables of the gauge model's fermions, from one slice's Green's functions. Each kernel adds
// `weight` times its value to the outputs.
#pragma once

#include "core/lattice/lattice.hpp"
#include "core/measure/output.hpp"
#include "core/measure/wick.hpp"

namespace dqmc {

struct GaugeSlice {
  using Contractions = Wick<GreenLines>;

  SliceOperator<Complex> op;
  int flavors;
  int l;
  GreenLines lines;  // of the first walker; only `later` at equal times
  double weight;

  [[nodiscard]] DQMC_HOST_DEVICE bool displaced() const { return lines.earlier != nullptr; }
  [[nodiscard]] DQMC_HOST_DEVICE Contractions wick(Index walker) const {
    const Index skipped = walker * op.ndim * op.ndim;
    const Index across = displaced() ? skipped : 0;
    return {{op.ndim, lines.later + skipped, lines.earlier + across, lines.across_particle + across,
             lines.across_hole + across},
            static_cast<double>(flavors)};
  }
  // With the phase of the slice applied last.
  [[nodiscard]] DQMC_HOST_DEVICE Contractions::Hop hop(Index walker, int bond,
                                                       bool later = true) const {
    return {{op.l_bonds[bond].i, later},
            {op.l_bonds[bond].j, later},
            op.zep_of(walker, op.previous(later ? l : 0))[bond]};
  }
};

// One team for each walker.
struct EqualTimeScalars {
  GaugeSlice slice;
  double t;
  double beta;
  const int* sublattice;
  Output density, kinetic_energy, double_occupancy, spin_uniform, spin_af, compressibility;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const auto wick = slice.wick(walker);
    const int n = wick.ndim;
    Complex charge{};
    double doubles = 0;
    double hopping = 0;
    double uniform = 0;
    double staggered = 0;
    team.each(n, [&](Index site) {
      const GreenLines::Site i{static_cast<int>(site)};
      charge += wick.charge(i);
      doubles += (wick.hole(i, i) * wick.hole(i, i)).re;
    });
    team.each(slice.op.bonds,
              [&](Index b) { hopping += wick.hop(slice.hop(walker, static_cast<int>(b))).re; });
    team.each(n, n, [&](int j, int i) {
      const double spins = wick.spin_spin({i}, {j}).re;
      uniform += spins;
      staggered += sublattice[i] * sublattice[j] * spins;
    });
    charge = team.sum(charge);
    doubles = team.sum(doubles);
    hopping = team.sum(hopping);
    uniform = team.sum(uniform);
    staggered = team.sum(staggered);
    if (!team.leads()) return;

    const double per_site = slice.weight / n;
    density.add(walker, 0, per_site * (charge.re + 0.5 * wick.flavors * n));
    kinetic_energy.add(walker, 0, -per_site * t * hopping);
    double_occupancy.add(walker, 0, per_site * doubles);
    spin_uniform.add(walker, 0, per_site * uniform);
    spin_af.add(walker, 0, per_site * staggered);
    compressibility.add(walker, 0,
                        per_site * beta * ((charge * charge).re + 2 * wick.flavors * uniform));
  }
};

// One team for each walker and displacement r; it also adds the means on the site numbered r.
struct GaugeCorrelators {
  GaugeSlice slice;
  Grid grid;
  const Step* along_x;
  Output spin, density, dimer, bond, dimer_site, bond_site;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / grid.cells();
    const int r = static_cast<int>(item % grid.cells());
    const auto wick = slice.wick(walker);
    const bool same_time = !slice.displaced();
    double spins = 0;
    double charges = 0;
    double dimers = 0;
    double bonds = 0;
    team.each(grid.cells(), [&](Index site) {
      const int i = static_cast<int>(site);
      const int j = grid.shift(i, r);
      spins += wick.spin_spin({j}, {i, same_time}).re;
      if (density.wanted()) charges += wick.charge_charge({j}, {i, same_time}).re;
      if (along_x[i].direction == 0 || along_x[j].direction == 0) return;
      if (dimer.wanted()) {
        dimers += wick.dimer_dimer({j}, {grid.shift(j, grid.ly)}, {i, same_time},
                                   {grid.shift(i, grid.ly), same_time})
                      .re;
      }
      if (bond.wanted()) {
        bonds += wick.hop_hop(slice.hop(walker, along_x[j].bond),
                              slice.hop(walker, along_x[i].bond, same_time))
                     .re;
      }
    });
    spins = team.sum(spins);
    charges = team.sum(charges);
    dimers = team.sum(dimers);
    bonds = team.sum(bonds);
    if (!team.leads()) return;

    const double per_cell = slice.weight / grid.cells();
    spin.add(walker, r, per_cell * spins);
    density.add(walker, r, per_cell * charges);
    dimer.add(walker, r, per_cell * dimers);
    bond.add(walker, r, per_cell * bonds);
    if (along_x[r].direction == 0) return;
    dimer_site.add(walker, r, slice.weight * wick.dimer({r}, {grid.shift(r, grid.ly)}).re);
    bond_site.add(walker, r, slice.weight * wick.hop(slice.hop(walker, along_x[r].bond)).re);
  }
};

// One team for each walker. The slice's weight is that in the integral over τ.
struct DisplacedScalars {
  GaugeSlice slice;
  const int* sublattice;
  Output green_local, spin_local, chi_spin_uniform, chi_spin_af, chi_pair_s;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const auto wick = slice.wick(walker);
    const int n = wick.ndim;
    double green = 0;
    double local = 0;
    double pairs = 0;
    double uniform = 0;
    double staggered = 0;
    team.each(n, n, [&](int j, int i) {
      const double spins = wick.spin_spin({i}, {j, false}).re;
      uniform += spins;
      staggered += sublattice[i] * sublattice[j] * spins;
      if (i != j) return;
      const Complex hole = wick.hole({i}, {j, false});
      green += wick.particle({i}, {j, false}).re;
      local += spins;
      pairs += (hole * hole).re;
    });
    green = team.sum(green);
    local = team.sum(local);
    pairs = team.sum(pairs);
    uniform = team.sum(uniform);
    staggered = team.sum(staggered);
    if (!team.leads()) return;

    green_local.add(walker, slice.l, green / n);
    spin_local.add(walker, slice.l, local / n);
    chi_spin_uniform.add(walker, 0, slice.weight * uniform / n);
    chi_spin_af.add(walker, 0, slice.weight * staggered / n);
    chi_pair_s.add(walker, 0, slice.weight * pairs / n);
  }
};

}  // namespace dqmc
