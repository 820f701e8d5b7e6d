// Observables of the fermions, from one slice's Green's functions. Each kernel adds `weight` times
// its value to the outputs.
#pragma once

#include "core/lattice/lattice.hpp"
#include "core/measure/output.hpp"
#include "core/measure/wick.hpp"

namespace dqmc {

struct EqualTimeSlice {
  SliceOperator<Complex> op;
  int flavors;
  int l;
  const Complex* green;
  double weight;

  [[nodiscard]] DQMC_HOST_DEVICE Wick wick(Index walker) const {
    return {green + walker * op.ndim * op.ndim, op.ndim, static_cast<double>(flavors)};
  }
  // With the phase of the slice applied last.
  [[nodiscard]] DQMC_HOST_DEVICE Hop hop(Index walker, int bond) const {
    return {op.l_bonds[bond].i, op.l_bonds[bond].j, op.zep_of(walker, op.previous(l))[bond]};
  }
};

// One team for each walker.
struct EqualTimeScalars {
  EqualTimeSlice slice;
  double t;
  double beta;
  const int* sublattice;
  Output density, kinetic_energy, double_occupancy, spin_uniform, spin_af, compressibility;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const Wick wick = slice.wick(walker);
    const int n = wick.ndim;
    Complex charge{};
    double doubles = 0;
    double hopping = 0;
    double uniform = 0;
    double staggered = 0;
    team.each(n, [&](Index site) {
      const int i = static_cast<int>(site);
      charge += wick.charge(i);
      doubles += (wick.hole(i, i) * wick.hole(i, i)).re;
    });
    team.each(slice.op.bonds,
              [&](Index b) { hopping += wick.hop(slice.hop(walker, static_cast<int>(b))).re; });
    team.each(n, n, [&](int j, int i) {
      const double spins = wick.spin_spin(i, j);
      uniform += spins;
      staggered += sublattice[i] * sublattice[j] * spins;
    });
    charge = {team.sum(charge.re), team.sum(charge.im)};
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
struct EqualTimeCorrelators {
  EqualTimeSlice slice;
  Grid grid;
  const Step* along_x;
  Output spin, density, dimer, dimer_site, bond, bond_site;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / grid.cells();
    const int r = static_cast<int>(item % grid.cells());
    const Wick wick = slice.wick(walker);
    const auto hop = [&](int site) { return slice.hop(walker, along_x[site].bond); };
    double spins = 0;
    double charges = 0;
    double dimers = 0;
    double bonds = 0;
    team.each(grid.cells(), [&](Index site) {
      const int i = static_cast<int>(site);
      const int j = grid.shift(i, r);
      spins += wick.spin_spin(j, i);
      charges += wick.charge_charge(j, i);
      if (along_x[i].direction == 0 || along_x[j].direction == 0) return;
      if (dimer.wanted()) {
        dimers += wick.dimer_dimer(j, grid.shift(j, grid.ly), i, grid.shift(i, grid.ly));
      }
      if (bond.wanted()) bonds += wick.hop_hop(hop(j), hop(i));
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
    dimer_site.add(walker, r, slice.weight * wick.dimer(r, grid.shift(r, grid.ly)));
    bond_site.add(walker, r, slice.weight * wick.hop(hop(r)).re);
  }
};

struct DisplacedSlice {
  int ndim;
  int l;
  const Complex* particle;  // ⟨c_i(τ) c†_j(0)⟩
  const Complex* hole;      // conj ⟨c†_i(τ) c_j(0)⟩

  [[nodiscard]] DQMC_HOST_DEVICE Index at(Index walker, int i, int j) const {
    return (walker * ndim + j) * ndim + i;
  }
  [[nodiscard]] DQMC_HOST_DEVICE double spin_spin(Index k) const {
    return 0.5 * real_dot(hole[k], particle[k]);
  }
};

// One team for each walker. `weight` is the slice's in the integral over τ.
struct DisplacedScalars {
  DisplacedSlice slice;
  double weight;
  const int* sublattice;
  Output green_local, spin_local, chi_spin_uniform, chi_spin_af, chi_pair_s;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const int n = slice.ndim;
    double green = 0;
    double local = 0;
    double pairs = 0;
    double uniform = 0;
    double staggered = 0;
    team.each(n, n, [&](int j, int i) {
      const Index k = slice.at(walker, i, j);
      const double spins = slice.spin_spin(k);
      uniform += spins;
      staggered += sublattice[i] * sublattice[j] * spins;
      if (i != j) return;
      green += slice.particle[k].re;
      local += spins;
      pairs += (slice.hole[k] * slice.hole[k]).re;
    });
    green = team.sum(green);
    local = team.sum(local);
    pairs = team.sum(pairs);
    uniform = team.sum(uniform);
    staggered = team.sum(staggered);
    if (!team.leads()) return;
    green_local.add(walker, slice.l, green / n);
    spin_local.add(walker, slice.l, local / n);
    chi_spin_uniform.add(walker, 0, weight * uniform / n);
    chi_spin_af.add(walker, 0, weight * staggered / n);
    chi_pair_s.add(walker, 0, weight * pairs / n);
  }
};

// One team for each walker and displacement.
struct DisplacedSpinCorrelator {
  DisplacedSlice slice;
  Grid grid;
  Output spin;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / grid.cells();
    const int r = static_cast<int>(item % grid.cells());
    double sum = 0;
    team.each(grid.cells(), [&](Index site) {
      const int i = static_cast<int>(site);
      sum += slice.spin_spin(slice.at(walker, grid.shift(i, r), i));
    });
    sum = team.sum(sum);
    if (team.leads()) spin.add(walker, Index{slice.l} * grid.cells() + r, sum / grid.cells());
  }
};

}  // namespace dqmc
