#include "core/models/boson_system.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.hpp"
#include "core/base/linked_sets.hpp"
#include "core/measure/counting/boson_totals.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/density_fields.hpp"
#include "core/models/harmonic_part.hpp"

namespace dqmc {
namespace {

// What one product of coordinates multiplies in H.
struct Cofactor {
  Complex constant{};
  double size = 0;  // of what was added up in that
  OneBody op;
};

std::map<FieldProduct, Cofactor> cofactors_of(const Hamiltonian& hamiltonian,
                                              const ModelOptions& options) {
  const Lattice& lattice = hamiltonian.lattice;
  const Crystal crystal = cells_of(lattice);
  std::map<FieldProduct, Cofactor> all;
  for (const ModelTerm& term : options.boson_terms) {
    for (const auto& [bosons, products] : term.op.with_bosons) {
      const UserOperator own = expand(lattice, {products, term.op.range});
      Complex constant{};
      for (const auto& [coefficient, ladders] : products)
        constant += ladders.empty() ? coefficient : Complex{};
      for (const int cell : term.cells.value_or(consecutive(0, own.op.anchors))) {
        if (!own.exists(cell)) continue;
        Cofactor& sum = all[product_in_cell(crystal, bosons, cell)];
        sum.constant += constant;
        sum.size += magnitude(constant);
        add_scaled(sum.op, 1, in_cell(own.op, cell, lattice.ndim, hamiltonian.tracked()));
      }
    }
  }
  return all;
}

void require_hermitian(const BosonSystem& system, const FieldProduct& product,
                       const Cofactor& own) {
  constexpr double kRounding = 1e-12;
  OneBody excess = own.op;
  double size = own.size;
  for (const auto [row, column, value] : own.op) {
    excess.push_back({column, row, -conj(value)});
    size += magnitude(value);
  }
  const auto is_left = [&](const Element& left) {
    return magnitude(left.value) > kRounding * size;
  };
  if (std::abs(own.constant.im) <= kRounding * size &&
      std::ranges::none_of(merged(excess), is_left))
    return;
  throw Refusal("model.terms",
                fmt::format("their sum is not Hermitian in a product with the boson {}; a final + "
                            "h.c. adds a term's conjugate",
                            system.kind_of(product.front().component).name));
}

// One for each site and each bond, which all products of scalars on it can share.
std::vector<OneBody> pieces_of(const OneBody& op, int sites) {
  std::map<std::pair<int, int>, OneBody> at;
  for (const Element& own : op)
    at[std::minmax({own.row % sites, own.column % sites})].push_back(own);
  std::vector<OneBody> pieces;
  pieces.reserve(at.size());
  for (auto& [ends, piece] : at) pieces.push_back(std::move(piece));
  return pieces;
}

// Products with the same spins, whose operators are multiples of each other, make one drive.
class CouplingCollector {
 public:
  CouplingCollector(Hamiltonian& hamiltonian, BosonSystem& system)
      : hamiltonian_(hamiltonian), system_(system) {}

  void add(const FieldProduct& product, const OneBody& op) {
    std::vector<int> spins;
    for (const FieldFactor factor : product) {
      if (system_.kind_of(factor.component).is_spin) spins.push_back(factor.component);
    }
    if (!spins.empty()) return add_piece(product, spins, op);
    for (const OneBody& piece : pieces_of(op, hamiltonian_.lattice.ndim))
      add_piece(product, {}, piece);
  }

 private:
  void add_piece(const FieldProduct& product, const std::vector<int>& spins, const OneBody& piece) {
    constexpr double kDigits = 1e11;
    const Complex first = piece.front().value;
    const double scale = std::copysign(magnitude(first), first.re != 0 ? first.re : first.im);
    OneBody op;
    add_scaled(op, 1 / scale, piece);
    std::vector<double> shape;
    for (const auto [row, column, value] : op)
      shape.insert(shape.end(), {1.0 * row, 1.0 * column, std::round(kDigits * value.re),
                                 std::round(kDigits * value.im)});
    const auto [entry, is_new] = numbers_.try_emplace({spins, shape}, system_.drives.size());
    if (is_new)
      system_.add(hamiltonian_, {.op = std::move(op), .source = Square::kOfBosons, .spins = spins},
                  {Drive::Kind::kOfBosons});
    add_product(system_.drives[entry->second].function, product, scale);
  }

  Hamiltonian& hamiltonian_;
  BosonSystem& system_;
  std::map<std::pair<std::vector<int>, std::vector<double>>, std::size_t> numbers_;
};

std::vector<std::vector<int>> stars_of(const Hamiltonian& hamiltonian) {
  const int sites = hamiltonian.lattice.ndim;
  std::map<int, std::set<int>> round;
  for (const Square& square : hamiltonian.driven) {
    for (const auto [row, column, value] : square.op) {
      if (square.spins.size() == 1 && row % sites != column % sites)
        round[row % sites].insert(square.spins.front());
    }
  }
  std::vector<std::vector<int>> stars;
  for (const auto& [site, spins] : round) {
    if (spins.size() > 1) stars.emplace_back(spins.begin(), spins.end());
  }
  return stars;
}

// f O is f (O − middle) + f · middle, and the latter joins the potential. The slice then has the
// symmetry between particles and holes if H does, and a smaller Trotter error.
void centre_couplings(Hamiltonian& hamiltonian, BosonSystem& system) {
  for (std::size_t k = 0; k < system.drives.size(); ++k) {
    Square& square = hamiltonian.driven[k];
    square.shift = hamiltonian.middle_of(square.op);
    add_scaled(system.potential, square.shift, system.drives[k].function);
  }
}

// The sizes of the drives, and the energies that the time step must resolve.
void estimate_sizes(Hamiltonian& hamiltonian, BosonSystem& system) {
  const int sites = hamiltonian.lattice.ndim;
  const HarmonicPart harmonic(system, HUGE_VAL);
  std::vector<double> typical(system.coordinates(), 1);
  double fastest = 0;
  for (int k = 0; k < system.scalars(); ++k) {
    typical[k] = std::abs(harmonic.centres(k).front()) + 2 * harmonic.widths()[k];
    fastest = std::max(fastest, harmonic.frequency(k));
  }
  std::vector<double> on_spins(system.coordinates());
  const auto size_of = [&](const FieldPolynomial& polynomial) {
    double sum = 0;
    for (const auto& [factors, coefficient] : polynomial) {
      const double own = std::abs(value_at({{factors, coefficient}}, typical));
      for (const FieldFactor factor : factors) on_spins[factor.component] += own;
      sum += own;
    }
    return sum;
  };
  size_of(system.potential);
  for (std::size_t k = 0; k < system.drives.size(); ++k) {
    Square& square = hamiltonian.driven[k];
    square.range = size_of(system.drives[k].function);
    for (const Element& own : square.op)
      system.couplings_at[own.row % sites] += square.range * magnitude(own.value) /
                                              hamiltonian.tracked() /
                                              (square.spins.empty() ? 2 : 1);
  }
  for (int k = system.scalars(); k < system.coordinates(); ++k)
    fastest = std::max(fastest, std::sqrt(std::abs(system.kind_of(k).field) * on_spins[k]));
  for (double& own : system.couplings_at) own = std::max(own, std::sqrt(2.0) * fastest);
}

void explain_bosons(BosonSystem& system) {
  for (int number = 0; const Boson& boson : system.kinds) {
    const auto has_it = [&](const Drive& drive) {
      return std::ranges::any_of(drive.function, [&](const auto& term) {
        return std::ranges::any_of(
            term.first, [&](FieldFactor own) { return own.component / system.cells == number; });
      });
    };
    system.explanation.push_back(
        fmt::format("boson {}: {} in each cell; operators of the fermions that it multiplies: {}",
                    boson.name, boson.is_spin ? "an Ising spin" : "a scalar",
                    std::ranges::count_if(system.drives, has_it)));
    ++number;
  }
}

}  // namespace

void BosonSystem::add(Hamiltonian& hamiltonian, Square square, Drive drive) {
  square.oscillator = static_cast<int>(hamiltonian.oscillators.size() + drives.size());
  square.g = 1;
  drive.op = square.op;
  hamiltonian.driven.push_back(std::move(square));
  drives.push_back(std::move(drive));
}

void add_bosons(Hamiltonian& hamiltonian, const ModelOptions& options) {
  if (options.bosons.empty() && !options.long_range && options.canonical.empty()) return;
  const auto system = std::make_shared<BosonSystem>(
      BosonSystem{.kinds = options.bosons,
                  .cells = cells_of(hamiltonian.lattice).grid.cells(),
                  .couplings_at = std::vector<double>(hamiltonian.lattice.ndim)});
  CouplingCollector couplings(hamiltonian, *system);
  for (const auto& [product, own] : cofactors_of(hamiltonian, options)) {
    require_hermitian(*system, product, own);
    add_product(system->potential, product, own.constant.re);
    if (const OneBody op = merged(own.op); !op.empty()) couplings.add(product, op);
  }
  for (const ModelTerm& term : options.boson_terms)
    hamiltonian.is_homogeneous = hamiltonian.is_homogeneous && !term.cells;
  require_bounded_potential(hamiltonian, *system);
  centre_couplings(hamiltonian, *system);
  estimate_sizes(hamiltonian, *system);
  system->stars = stars_of(hamiltonian);
  explain_bosons(*system);
  if (options.long_range) add_long_range(hamiltonian, options, *system);
  if (!options.canonical.empty()) add_fixed_numbers(hamiltonian, options.canonical, *system);
  hamiltonian.bosons = system;
}

}  // namespace dqmc
