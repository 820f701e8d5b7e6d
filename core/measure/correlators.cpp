#include "core/measure/correlators.hpp"

#include <algorithm>

namespace dqmc {

std::vector<Complex> roots_of_unity(int n) {
  std::vector<Complex> roots(n);
  for (int k = 0; k < n; ++k) roots[k] = unit_phase(-2 * kPi * k / n);
  return roots;
}

void fourier_transform(Grid grid, Vector shift, std::span<Complex> values) {
  Index stride = grid.cells();
  for (int axis = 0; axis < 3; ++axis) {
    const Index side = grid.sides().at(axis);
    stride /= side;
    if (side == 1) continue;
    const std::vector<Complex> roots = roots_of_unity(static_cast<int>(side));
    std::vector<Complex> twists(side);
    std::vector<Complex> line(side);
    for (Index r = 0; r < side; ++r)
      twists[r] = unit_phase(-shift.at(axis) * static_cast<double>(r));
    for (Index k = 0; k < std::ssize(values) / side; ++k) {
      Complex* first = &values[k / stride * stride * side + k % stride];
      for (Index r = 0; r < side; ++r) line[r] = twists[r] * first[r * stride];
      for (Index q = 0; q < side; ++q) {
        Complex sum{};
        for (Index r = 0, turn = 0; r < side; ++r, turn += turn + q < side ? q : q - side) {
          sum += roots[turn] * line[r];
        }
        first[q * stride] = sum;
      }
    }
  }
}

void cosine_transform(Grid grid, double scale, std::span<const double> in, std::span<double> out) {
  std::vector<Complex> values(in.size());
  std::ranges::transform(in, values.begin(),
                         [&](double value) { return Complex{scale * value, 0}; });
  fourier_transform(grid, {}, values);
  std::ranges::transform(values, out.begin(), &Complex::re);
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
