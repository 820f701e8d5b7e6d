// Observables of the gauge field alone. The flux is sin curl φ, as [walkers, ltrot, plaquettes].
#pragma once

#include "core/field/gauge_kernels.hpp"
#include "core/measure/output.hpp"

namespace dqmc {

// One team for each walker.
struct GaugeScalars {
  GaugeGeometry geometry;
  GaugeCouplings couplings;
  // The field's energy for each site is this offset, plus the scale times the plaquettes' action,
  // less the scale times that of the steps in τ.
  double energy_offset;
  double energy_scale;
  const double* angles;
  Output link_cos, flux_cos, flux_wave, internal_energy;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const double* field = angles + walker * geometry.field_length();
    double links = 0;
    double loops = 0;
    double steps = 0;
    team.each(geometry.ltrot, geometry.bonds, [&](int l, int bond) {
      const double rise = geometry.rise(field, field, l, bond);
      const double cosine = cos(rise);
      links += cosine;
      steps += couplings.compact ? 1 - cosine : 0.5 * rise * rise;
    });
    team.each(geometry.ltrot, geometry.plaquettes, [&](int l, int plaquette) {
      loops += cos(geometry.curl(field + Index{l} * geometry.bonds, plaquette));
    });
    double waves = 0;
    team.each(geometry.plaquettes,
              [&](Index plaquette) { waves += longest_wave(field, static_cast<int>(plaquette)); });
    waves = team.sum(waves);
    links = team.sum(links);
    loops = team.sum(loops);
    steps = team.sum(steps);
    if (!team.leads()) return;
    internal_energy.add(
        walker, 0,
        energy_offset + energy_scale * (couplings.magnetic * loops - couplings.electric * steps));
    link_cos.add(walker, 0, links / geometry.ltrot / geometry.bonds);
    flux_cos.add(walker, 0, loops / geometry.ltrot / geometry.plaquettes);
    flux_wave.add(walker, 0, waves / geometry.plaquettes);
  }

 private:
  // From the flux's rises, which a compact angle defines too.
  [[nodiscard]] DQMC_KERNEL double longest_wave(const double* field, int plaquette) const {
    const int first = geometry.plaquette_begin[plaquette];
    const int sides = geometry.plaquette_begin[plaquette + 1] - first;
    Complex wave{};
    for (int l = 0; l < geometry.ltrot; ++l) {
      double curl = 0;
      for (int k = first; k < first + sides; ++k) {
        const Step step = geometry.plaquette_steps[k];
        const double rise = geometry.rise(field, field, l, step.bond);
        curl += step.direction * (couplings.compact ? sin(rise) : rise);
      }
      wave += curl * unit_phase(2 * kPi * l / geometry.ltrot);
    }
    return couplings.electric * abs2(wave) / geometry.ltrot / sides;
  }
};

// One team for each walker and separation 0 … ltrot.
struct LocalFluxCorrelator {
  int ltrot;
  int plaquettes;
  const double* flux;
  Output out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index walker = item / (ltrot + 1);
    const Index separation = item % (ltrot + 1);
    const Index length = Index{ltrot} * plaquettes;
    const double* own = flux + walker * length;
    double sum = 0;
    team.each(length, [&](Index k) {
      const Index later = k + separation * plaquettes;
      sum += own[later < length ? later : later - length] * own[k];
    });
    sum = team.sum(sum);
    if (team.leads()) out.add(walker, separation, sum / static_cast<double>(length));
  }
};

// One element for each walker, slice and momentum.
struct FluxToMomentum {
  Grid grid;
  int plaquettes;
  const int* plaquette_at;
  const Complex* roots_x;  // e^{−2πi k/lx}
  const Complex* roots_y;
  const double* flux;
  Complex* out;

  DQMC_KERNEL void operator()(Index k) const {
    const double* slice = flux + k / grid.cells() * plaquettes;
    const int qx = static_cast<int>(k % grid.cells()) / grid.ly;
    const int qy = static_cast<int>(k % grid.ly);
    Complex sum{};
    for (int x = 0, turn_x = 0; x < grid.lx; ++x, turn_x = (turn_x + qx) % grid.lx) {
      Complex row{};
      for (int y = 0, turn_y = 0; y < grid.ly; ++y) {
        const int plaquette = plaquette_at[x * grid.ly + y];
        if (plaquette >= 0) row += slice[plaquette] * roots_y[turn_y];
        turn_y += turn_y + qy < grid.ly ? qy : qy - grid.ly;
      }
      sum += roots_x[turn_x] * row;
    }
    out[k] = sum;
  }
};

// One element for each walker, separation 0 … ltrot and momentum.
struct FluxCorrelator {
  int ltrot;
  int cells;
  const Complex* flux_q;
  Output out;

  DQMC_KERNEL void operator()(Index k) const {
    const Index length = Index{ltrot + 1} * cells;
    const Index walker = k / length;
    const Index separation = k % length / cells;
    const Complex* own = flux_q + walker * ltrot * cells + k % cells;
    double sum = 0;
    for (Index l = 0; l < ltrot; ++l) {
      const Index later = l + separation - (l + separation < ltrot ? 0 : ltrot);
      sum += real_dot(own[l * cells], own[later * cells]);
    }
    out.add(walker, k % length, sum / ltrot / cells);
  }
};

}  // namespace dqmc
