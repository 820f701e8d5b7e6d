#include "core/measure/correlators.hpp"

#include <algorithm>

namespace dqmc {

std::vector<Complex> roots_of_unity(int n) {
  std::vector<Complex> roots(n);
  for (int k = 0; k < n; ++k) roots[k] = unit_phase(-2 * kPi * k / n);
  return roots;
}

void cosine_transform(Grid grid, double scale, std::span<const double> in, std::span<double> out) {
  const std::vector<Complex> roots_x = roots_of_unity(grid.lx);
  const std::vector<Complex> roots_y = roots_of_unity(grid.ly);
  const Index ly = grid.ly;
  std::vector<Complex> half(grid.cells());
  std::ranges::fill(out, 0);
  for (Index first = 0; first < std::ssize(in); first += grid.cells()) {
    for (Index x = 0; x < grid.lx; ++x) {
      for (Index qy = 0; qy < ly; ++qy) {
        Complex sum{};
        for (Index y = 0, turn = 0; y < ly; ++y, turn += turn + qy < ly ? qy : qy - ly) {
          sum += in[first + x * ly + y] * roots_y[turn];
        }
        half[x * ly + qy] = sum;
      }
    }
    for (Index qx = 0; qx < grid.lx; ++qx) {
      for (Index x = 0; x < grid.lx; ++x) {
        const Complex root = scale * roots_x[qx * x % grid.lx];
        for (Index qy = 0; qy < ly; ++qy)
          out[first + qx * ly + qy] += (root * half[x * ly + qy]).re;
      }
    }
  }
}

void subtract_disconnected(Grid grid, bool periodic, std::span<const double> full,
                           std::span<const double> site_means, std::span<double> out) {
  const int cells = grid.cells();
  std::array<double, 2> sublattice{};
  for (int i = 0; i < cells; ++i) sublattice.at(grid.parity(i)) += 2 * site_means[i] / cells;
  for (int r = 0; r < cells; ++r) {
    double product = 0;
    if (periodic) {
      const int other = grid.parity(r);
      product =
          (sublattice[0] * sublattice.at(other) + sublattice[1] * sublattice.at(1 - other)) / 2;
    } else {
      for (int i = 0; i < cells; ++i)
        product += site_means[grid.shift(i, r)] * site_means[i] / cells;
    }
    out[r] = full[r] - product;
  }
}

double correlation_ratio(Grid grid, std::span<const double> structure_factor, int peak) {
  const int beside = grid.shift(peak, grid.lx >= grid.ly ? grid.ly : 1);
  return 1 - structure_factor[beside] / structure_factor[peak];
}

}  // namespace dqmc
