// Correlators of the Hubbard model on a crystal: Σ_i ⟨O†_{i+r,a}(τ) O_{i,b}(0)⟩ / cells, as
// [a, b, r]. A lane sums over the cells i for one r, so neighbouring lanes read neighbouring rows.
#pragma once

#include "core/lattice/crystal.hpp"
#include "core/measure/hubbard_sum_kernels.hpp"

namespace dqmc {

// Of one element of a kernel that has one for each walker, a, b and r.
struct CorrelatorPlace {
  DQMC_KERNEL CorrelatorPlace(Index k, Grid grid, int kinds)
      : grid(grid),
        walker(k / grid.cells() / kinds / kinds),
        element(static_cast<int>(k - walker * grid.cells() * kinds * kinds)),
        a(element / grid.cells() / kinds),
        b(element / grid.cells() % kinds) {}

  // Calls body(i + r, i, crossings), with a bit for each of x, y and z that i + r wraps round.
  template <class Body>
  DQMC_KERNEL void each_cell(const Body& body) const {
    const int r = element % grid.cells();
    int there[3] = {r / (grid.ly * grid.lz), r / grid.lz % grid.ly, r % grid.lz};
    int here[3] = {0, 0, 0};
    for (int cell = 0; cell < grid.cells(); ++cell) {
      body((there[0] * grid.ly + there[1]) * grid.lz + there[2], cell,
           (there[0] < here[0] ? 1 : 0) | (there[1] < here[1] ? 2 : 0) |
               (there[2] < here[2] ? 4 : 0));
      const auto carries = [&](int axis, int side) {
        if (++there[axis] == side) there[axis] = 0;
        if (++here[axis] == side) here[axis] = 0;
        return here[axis] == 0;
      };
      if (carries(2, grid.lz) && carries(1, grid.ly)) carries(0, grid.lx);
    }
  }

  Grid grid;
  Index walker;
  int element;
  int a;
  int b;
};

template <class Scalar>
struct SiteCorrelators {
  SpinWick<Scalar> wick;
  double weight;
  Grid grid;
  const Scalar* crossing_phases;
  Output green, spin_zz, spin_xx, density, pair_s;

  DQMC_KERNEL void operator()(Index k) const {
    const int orbitals = wick.ndim / grid.cells();
    const CorrelatorPlace place(k, grid, orbitals);
    Scalar sums[5]{};
    place.each_cell([&](int there, int here, int crossings) {
      const int i = there * orbitals + place.a;
      const int j = here * orbitals + place.b;
      const Lines<Scalar> lines = wick.lines(place.walker, i, j);
      sums[0] += crossing_phases[crossings] * lines.green();
      sums[1] += wick.spin_zz(place.walker, i, j, lines);
      sums[2] += lines.spin_xx();
      sums[3] += wick.charge_charge(place.walker, i, j, lines);
      sums[4] += lines.pair();
    });
    const Scalar factor = (weight / grid.cells()) * wick.phase(place.walker);
    const auto add = [&](const Output& output, Scalar sum) {
      output.add(place.walker, place.element, factor * sum);
    };
    add(green, sums[0]);
    add(spin_zz, sums[1]);
    add(spin_xx, sums[2]);
    add(density, sums[3]);
    add(pair_s, sums[4]);
  }
};

// For Δ_i = ½ Σ_δ f(δ) c_i↑ c_{i+δ}↓ on the square lattice. The neighbours at +x, −x, +y and −y are
// links, as [4, ndim], whose amplitude is the boundary's phase, or 0 past an open edge.
template <class Scalar>
struct BondPairCorrelators {
  static constexpr int kNeighbours = 4;
  SpinWick<Scalar> wick;
  double weight;
  Grid grid;
  const Link<Scalar>* neighbours;
  Output pair_d, pair_extended_s;

  DQMC_KERNEL void operator()(Index k) const {
    const CorrelatorPlace place(k, grid, 1);
    Scalar parallel{};
    Scalar crossed{};
    place.each_cell([&](int i, int j, int /*crossings*/) {
      Link<Scalar> earlier[kNeighbours];
      for (int n = 0; n < kNeighbours; ++n) earlier[n] = neighbours[n * wick.ndim + j];
      Scalar sums[2]{};
      for (int m = 0; m < kNeighbours; ++m) {
        const Link<Scalar> later = neighbours[m * wick.ndim + i];
        Scalar along[2]{};
        for (int n = 0; n < kNeighbours; ++n) {
          along[n / 2] +=
              earlier[n].amplitude * wick.down_hole(place.walker, later.j, earlier[n].j);
        }
        sums[0] += conj(later.amplitude) * along[m / 2];
        sums[1] += conj(later.amplitude) * along[1 - m / 2];
      }
      const Scalar up = wick.staggering(i, j) * wick.lines(place.walker, i, j).hole[0];
      parallel += up * sums[0];
      crossed += up * sums[1];
    });
    const Scalar factor = (0.25 * weight / grid.cells()) * wick.phase(place.walker);
    pair_d.add(place.walker, place.element, factor * (parallel - crossed));
    pair_extended_s.add(place.walker, place.element, factor * (parallel + crossed));
  }
};

// Of the currents i (link − link†); a and b are kinds of link, and links are [kinds, cells].
template <class Scalar>
struct CurrentCorrelators {
  SpinWick<Scalar> wick;
  Grid grid;
  int kinds;
  const CurrentLink<Scalar>* links;
  const Scalar* later_flows;
  const Scalar* earlier_flows;
  Output out;

  DQMC_KERNEL void operator()(Index k) const {
    const CorrelatorPlace place(k, grid, kinds);
    const Index first = place.walker * kinds * grid.cells();
    Scalar sum{};
    place.each_cell([&](int there, int here, int /*crossings*/) {
      const int a = place.a * grid.cells() + there;
      const int b = place.b * grid.cells() + here;
      sum += later_flows[first + a] * earlier_flows[first + b] +
             wick.flow_flow(place.walker, links[a].link, links[b].link);
    });
    out.add(place.walker, place.element, (-1.0 / grid.cells()) * (wick.phase(place.walker) * sum));
  }
};

}  // namespace dqmc
