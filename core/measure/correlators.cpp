#include "core/measure/correlators.hpp"

#include <algorithm>
#include <map>

#include "core/backend/cpu/serial_team.hpp"
#include "core/measure/fourier.hpp"

namespace dqmc {

void fourier_transform(Grid grid, Vector shift, std::span<Complex> values) {
  // A jackknife transforms each correlator once for each bin.
  thread_local std::map<Offset, FourierTables> known;
  const FourierTables& tables = known.try_emplace(grid.sides(), grid).first->second;
  const Fourier fourier{grid.cells(), static_cast<int>(tables.passes.size()), tables.passes.data(),
                        tables.sources.data(), tables.roots.data()};
  std::vector<Complex> twists(grid.cells(), {1, 0});
  for (int r = 0; r < grid.cells() && shift != Vector{}; ++r) {
    const Offset at = grid.coordinates(r);
    twists[r] = unit_phase(-(shift[0] * at[0] + shift[1] * at[1] + shift[2] * at[2]));
  }
  std::vector<Complex> work(Index{2} * grid.cells());
  for (Index first = 0; first < std::ssize(values); first += grid.cells()) {
    for (int r = 0; r < grid.cells(); ++r) work[r] = twists[r] * values[first + r];
    std::copy_n(fourier.transform(SerialTeam{}, 1, work.data(), &work[grid.cells()]), grid.cells(),
                &values[first]);
  }
}

double correlation_ratio(Grid grid, std::span<const double> structure_factor, int peak) {
  const int beside = grid.shift(peak, grid.lx >= grid.ly ? grid.ly : 1);
  return 1 - structure_factor[beside] / structure_factor[peak];
}

// By the convolution theorem.
Correlator cross_correlation(Grid cells, Grid span, std::span<const double> later,
                             std::span<const double> earlier) {
  const Index kinds = std::ssize(later) / cells.cells();
  const Index length = span.cells();
  const auto modes_of = [&](std::span<const double> values) {
    Correlator modes(kinds * length);
    for (int anchor = 0; anchor < std::ssize(values); ++anchor) {
      const auto [x, y, z] = cells.coordinates(static_cast<int>(anchor / kinds));
      modes[anchor % kinds * length + (Index{x} * span.ly + y) * span.lz + z] = {values[anchor], 0};
    }
    fourier_transform(span, {}, modes);
    return modes;
  };
  const Correlator first = modes_of(later);
  const Correlator second = modes_of(earlier);
  Correlator product(kinds * kinds * length);
  for (Index k = 0; k < std::ssize(product); ++k) {
    const Index q = k % length;
    product[k] = (1.0 / span.cells()) * (conj(first[k / length / kinds * length + q]) *
                                         second[k / length % kinds * length + q]);
  }
  fourier_transform(span, {}, product);
  return product;
}

std::vector<double> averaged_within(std::span<const double> values,
                                    const std::function<int(int)>& class_of) {
  std::map<int, std::pair<double, int>> sums;
  for (int k = 0; k < std::ssize(values); ++k) {
    sums[class_of(k)].first += values[k];
    ++sums[class_of(k)].second;
  }
  std::vector<double> means(values.size());
  for (int k = 0; k < std::ssize(values); ++k)
    means[k] = sums[class_of(k)].first / sums[class_of(k)].second;
  return means;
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
  const std::vector<Complex> roots = roots_of_unity(sides.at(longest));
  double peak = 0;
  double beside = 0;
  for (int pair = 0; pair < orbitals * orbitals; ++pair) {
    const int a = pair / orbitals;
    const int b = pair % orbitals;
    Complex sum{};
    for (int r = 0; r < grid.cells(); ++r) {
      const Complex value = static_cast<double>(signs[r * orbitals + a] * signs[b]) *
                            equal_time[Index{pair} * grid.cells() + r];
      peak += value.re;
      sum += roots[grid.coordinates(r).at(longest)] * value;
    }
    beside +=
        (unit_phase(dot(step, crystal.position({}, b)) - dot(step, crystal.position({}, a))) * sum)
            .re;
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
