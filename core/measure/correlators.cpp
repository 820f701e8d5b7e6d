#include "core/measure/correlators.hpp"

#include <algorithm>

#include "core/backend/cpu/serial_team.hpp"
#include "core/measure/fourier.hpp"

namespace dqmc {

void fourier_transform(Grid grid, Vector shift, std::span<Complex> values) {
  const FourierTables tables(grid);
  const Fourier fourier{grid.cells(), static_cast<int>(tables.passes.size()), tables.passes.data(),
                        tables.sources.data(), tables.roots.data()};
  std::vector<Complex> twists(grid.cells());
  for (int r = 0; r < grid.cells(); ++r) {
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
    for (std::size_t k = r; k < full.size(); k += cells) out[k] = full[k] - product;
  }
}

double correlation_ratio(Grid grid, std::span<const double> structure_factor, int peak) {
  const int beside = grid.shift(peak, grid.lx >= grid.ly ? grid.ly : 1);
  return 1 - structure_factor[beside] / structure_factor[peak];
}

}  // namespace dqmc
