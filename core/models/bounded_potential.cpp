// Along a ray X = t · direction, H is a polynomial in t, and its highest power must not fall.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/models/harmonic_part.hpp"

namespace dqmc {
namespace {

// What multiplies one power of t.
struct PowerOfRay {
  double constant = 0;
  OneBody op;
  double size = 0;  // of all that was added up
};

// The least energy of an operator in a product of states on single modes and on pairs of them. Its
// true least value is no higher.
double plainly_reached(const OneBody& op) {
  std::map<int, double> levels;
  for (const auto [row, column, value] : op) levels[row] += row == column ? value.re : 0;
  double sum = 0;
  for (const auto [row, column, value] : op) {
    if (row == column || !levels.contains(row) || !levels.contains(column)) continue;
    const double first = levels.extract(row).mapped();
    const double second = levels.extract(column).mapped();
    const double split = std::hypot((first - second) / 2, magnitude(value));
    sum +=
        std::min((first + second) / 2 - split, 0.0) + std::min((first + second) / 2 + split, 0.0);
  }
  for (const auto& [mode, level] : levels) sum += std::min(level, 0.0);
  return sum;
}

bool falls_along(const Hamiltonian& hamiltonian, const BosonSystem& system,
                 const std::vector<double>& ray) {
  constexpr double kRounding = 1e-12;
  const int scalars = system.scalars();
  std::map<int, PowerOfRay, std::greater<>> powers;
  const auto add = [&](const FieldPolynomial& polynomial, const OneBody* op) {
    for (const auto& [factors, coefficient] : polynomial) {
      double value = coefficient;
      int power = 0;
      for (const FieldFactor own : factors) {
        value *= ray[own.component];
        power += own.component < scalars ? 1 : 0;
      }
      if (value == 0 || power == 0) continue;
      PowerOfRay& own = powers[power];
      own.size += std::abs(value);
      own.constant += op == nullptr ? value : 0;
      if (op != nullptr) add_scaled(own.op, value, *op);
    }
  };
  add(system.potential, nullptr);
  for (const Drive& drive : system.drives) add(drive.function, &drive.op);
  for (const auto& [power, own] : powers) {
    const double least = own.constant + plainly_reached(merged(own.op)) * hamiltonian.flavors /
                                            hamiltonian.tracked();
    if (std::abs(least) > kRounding * own.size) return least < 0;
    // A coupling that can't be negative may hold the lower powers back.
    if (!merged(own.op).empty() && power > 1) return false;
  }
  return false;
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
