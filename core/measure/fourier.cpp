#include "core/measure/fourier.hpp"

namespace dqmc {

std::vector<Complex> roots_of_unity(int n) {
  std::vector<Complex> roots(n);
  for (int k = 0; k < n; ++k) roots[k] = unit_phase(-2 * kPi * k / n);
  return roots;
}

FourierTables::FourierTables(Grid grid) : roots(roots_of_unity(grid.cells())) {
  int stride = grid.cells();
  for (const int side : grid.sides()) {
    if (side < 2) continue;
    stride /= side;
    for (int done = 1; done < side;) {
      int radix = side / done % 4 == 0 ? 4 : 2;
      while (side / done % radix != 0) ++radix;
      passes.push_back({radix, side / radix * stride});
      const int span = done * radix;
      for (int cell = 0; cell < grid.cells(); ++cell) {
        const int out = cell / stride % side;
        const int in = out / span * done + out % done;
        sources.push_back({cell + (in - out) * stride, out % span * (grid.cells() / span)});
      }
      done = span;
    }
  }
}

}  // namespace dqmc
