// Along a ray X = t · direction, H is a polynomial in t, and its highest power must not fall.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/models/harmonic_part.hpp"

namespace dqmc {
namespace {

class AlongRay {
 public:
  void add(double factor, const FieldPolynomial& polynomial, const std::vector<double>& ray,
           int scalars) {
    for (const auto& [factors, coefficient] : polynomial) {
      double value = factor * coefficient;
      int power = 0;
      for (const FieldFactor own : factors) {
        value *= ray[own.component];
        power += own.component < scalars ? 1 : 0;
      }
      if (value == 0) continue;
      sums_[power].first += value;
      sums_[power].second += std::abs(value);
    }
  }

  // The highest power and its coefficient.
  [[nodiscard]] std::pair<int, double> leading() const {
    constexpr double kRounding = 1e-12;
    for (const auto& [power, sum] : sums_) {
      if (std::abs(sum.first) > kRounding * sum.second) return {power, sum.first};
    }
    return {0, 0};
  }
  [[nodiscard]] bool falls() const { return leading().first > 0 && leading().second < 0; }

 private:
  std::map<int, std::pair<double, double>, std::greater<>> sums_;  // with the size of each
};

// The fermions may be empty or full, and an operator without a trace has values of both signs.
bool falls_along(const Hamiltonian& hamiltonian, const BosonSystem& system,
                 const std::vector<double>& ray) {
  const int scalars = system.scalars();
  AlongRay empty;
  empty.add(1, system.potential, ray, scalars);
  AlongRay full = empty;
  for (std::size_t k = 0; k < system.drives.size(); ++k) {
    const double trace = 2 * hamiltonian.middle_of(hamiltonian.driven[k].op);
    full.add(trace, system.drives[k].function, ray, scalars);
    AlongRay own;
    own.add(1, system.drives[k].function, ray, scalars);
    if (trace == 0 && own.leading().first > empty.leading().first) return true;
  }
  return empty.falls() || full.falls();
}

}  // namespace

// The rays move one boson or all, in one cell, in all, or with alternating signs.
void require_bounded_potential(const Hamiltonian& hamiltonian, const BosonSystem& system) {
  const int cells = system.cells;
  const int kinds = system.scalars() / cells;
  const Grid grid = hamiltonian.lattice.crystal ? hamiltonian.lattice.grid() : Grid{cells, 1};
  const std::vector<std::function<double(int)>> patterns{
      [](int /*cell*/) { return 1; }, [&](int cell) { return 1 - 2 * grid.parity(cell); },
      [](int cell) { return cell == 0 ? 1 : 0; },
      [&](int cell) { return cell == cells / 2 ? 1 : 0; }};
  for (int moved = 0; moved < kinds + (kinds > 1 ? 1 : 0); ++moved) {
    for (int choice = 0; choice < 4 * std::ssize(patterns); ++choice) {
      std::vector<double> ray(system.coordinates(), choice % 2 == 0 ? 1 : -1);
      for (int k = 0; k < system.scalars(); ++k)
        ray[k] = moved == kinds || k / cells == moved
                     ? (choice / 2 % 2 == 0 ? 1 : -1) * patterns[choice / 4](k % cells)
                     : 0;
      if (!falls_along(hamiltonian, system, ray)) continue;
      throw Refusal(
          "model.terms",
          fmt::format("the potential is not bounded below: the energy falls without end "
                      "as {} in size; its highest power must be even and positive, and "
                      "outgrow its coupling to the fermions",
                      moved == kinds ? "the scalars grow" : system.kinds[moved].name + " grows"));
    }
  }
}

}  // namespace dqmc
