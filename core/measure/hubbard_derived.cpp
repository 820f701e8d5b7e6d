#include "core/measure/hubbard_derived.hpp"

#include <algorithm>

namespace dqmc {

void subtract_site_means(const Crystal& crystal, std::span<const double> site_means,
                         Correlator& correlator) {
  const Index cells = crystal.grid.cells();
  const Index orbitals = crystal.orbitals();
  // By the convolution theorem; averaging over the cells keeps q = 0 alone.
  Correlator modes(orbitals * cells);
  for (Index i = 0; i < orbitals * cells; ++i) {
    modes[i % orbitals * cells + i / orbitals] = {site_means[i] / static_cast<double>(cells), 0};
  }
  fourier_transform(crystal.grid, {}, modes);
  Correlator product(orbitals * orbitals * cells);
  for (Index k = 0; k < std::ssize(product); k += crystal.periodic() ? cells : 1) {
    const Index q = k % cells;
    product[k] =
        conj(modes[k / cells / orbitals * cells + q]) * modes[k / cells % orbitals * cells + q];
  }
  fourier_transform(crystal.grid, {}, product);
  for (std::size_t k = 0; k < correlator.size(); ++k)
    correlator[k].re -= product[k % product.size()].re;
}

bool signs_repeat(const Crystal& crystal, const std::vector<int>& signs) {
  const Grid grid = crystal.grid;
  const int orbitals = crystal.orbitals();
  for (const int stride : {1, grid.lz, grid.lz * grid.ly}) {
    const auto flip = [&](int site) {
      return signs[site] *
             signs[grid.shift(site / orbitals, stride % grid.cells()) * orbitals + site % orbitals];
    };
    for (int site = 0; site < std::ssize(signs); ++site) {
      if (flip(site) != flip(0)) return false;
    }
  }
  return true;
}

double correlation_ratio(const Crystal& crystal, const std::vector<int>& signs,
                         const Correlator& equal_time) {
  const Grid grid = crystal.grid;
  const Offset sides = grid.sides();
  const auto longest = std::ranges::max_element(sides) - sides.begin();
  Vector angles{};
  angles.at(longest) = 2 * kPi / sides.at(longest);
  const Vector step = crystal.momentum(angles);
  const int orbitals = crystal.orbitals();
  double peak = 0;
  double beside = 0;
  for (int k = 0; k < std::ssize(equal_time); ++k) {
    const int r = k % grid.cells();
    const int a = k / grid.cells() / orbitals;
    const int b = k / grid.cells() % orbitals;
    const Complex value = static_cast<double>(signs[r * orbitals + a] * signs[b]) * equal_time[k];
    const double angle =
        dot(step, crystal.position(grid.coordinates(r), a)) - dot(step, crystal.position({}, b));
    peak += value.re;
    beside += (unit_phase(-angle) * value).re;
  }
  return 1 - beside / peak;
}

void total_current(const Crystal& crystal, const std::vector<int>& kinds, Correlator of_bonds,
                   std::span<double> out) {
  const Index cells = crystal.grid.cells();
  const Index count = std::ssize(kinds);
  Correlator factors;
  for (const int kind : kinds) {
    const Hopping& hopping = crystal.cell.hoppings[kind];
    for (int index = 0; index < cells; ++index) {
      Vector angles = crystal.angles(index, false);
      // Midpoints tell q from q + G, and the short one is meant.
      for (double& angle : angles) angle -= angle > kPi + 1e-9 ? 2 * kPi : 0;
      const Vector q = crystal.momentum(angles);
      const double twice = dot(q, crystal.position({}, hopping.from)) +
                           dot(q, crystal.position(hopping.offset, hopping.to));
      factors.push_back(crystal.reach_along_x(hopping) * unit_phase(-twice / 2));
    }
  }
  fourier_transform(crystal.grid, {}, of_bonds);
  std::ranges::fill(out, 0);
  for (Index k = 0; k < std::ssize(of_bonds); ++k) {
    const Index q = k % cells;
    const Index pair = k / cells;
    const Complex factor =
        factors[pair / count % count * cells + q] * conj(factors[pair % count * cells + q]);
    out[pair / count / count * cells + q] += (factor * of_bonds[k]).re / crystal.orbitals();
  }
}

void integrate_over_tau(double dtau, std::span<const double> in, std::span<double> out) {
  std::ranges::fill(out, 0);
  for (std::size_t first = 0; first < in.size(); first += out.size()) {
    const double weight = first == 0 || first + out.size() == in.size() ? dtau / 2 : dtau;
    for (std::size_t k = 0; k < out.size(); ++k) out[k] += weight * in[first + k];
  }
}

}  // namespace dqmc
