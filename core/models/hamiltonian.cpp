#include "core/models/hamiltonian.hpp"

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/random.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/boson_system.hpp"
#include "core/models/cell_fields.hpp"
#include "core/models/ground_state.hpp"
#include "core/models/phonons.hpp"
#include "core/models/rewriting.hpp"

namespace dqmc {
namespace {

// Calls visit(O_R) for each cell that has the term.
void for_cells(const Hamiltonian& hamiltonian, const ModelTerm& term,
               const std::function<void(OneBody)>& visit) {
  if (term.strength == 0) return;
  const UserOperator expanded = expand(hamiltonian.lattice, term.op);
  const int cells = term.cells ? static_cast<int>(term.cells->size()) : expanded.op.anchors;
  for (int k = 0; k < cells; ++k) {
    OneBody op = in_cell(expanded.op, term.cells ? (*term.cells)[k] : k, hamiltonian.lattice.ndim,
                         hamiltonian.tracked());
    if (!op.empty()) visit(std::move(op));
  }
}

bool any_operator(const Hamiltonian& hamiltonian,
                  const std::function<bool(const OneBody&)>& holds) {
  return holds(hamiltonian.fields) ||
         std::ranges::any_of(hamiltonian.squares, holds, &Square::op) ||
         std::ranges::any_of(hamiltonian.driven, holds, &Square::op);
}

bool any_element(const Hamiltonian& hamiltonian, const std::function<bool(const Element&)>& holds) {
  return any_operator(hamiltonian,
                      [&](const OneBody& op) { return std::ranges::any_of(op, holds); });
}

// ⟨c†_m c_n⟩ in a Gaussian state, for the modes m and n.
using Correlations = std::function<Complex(int m, int n)>;

// Of the terms that may depend on the spin, by Wick's theorem; and the size of what was added up.
std::pair<Complex, double> energy_in(const Hamiltonian& hamiltonian, const Correlations& state) {
  const auto mean = [&](const OneBody& op) {
    Complex sum{};
    for (const auto [row, column, value] : op) sum += value * state(row, column);
    return sum;
  };
  Complex energy = mean(hamiltonian.fields) + mean(hamiltonian.kinetic());
  double size = magnitude(energy);
  for (const Square& own : hamiltonian.squares) {
    // Phonons can turn into each other only if they have the same frequency.
    const double strength =
        own.strength *
        (own.oscillator >= 0 ? 1 + hamiltonian.oscillators[own.oscillator].omega : 1);
    const OneBody& op = own.op;
    const Complex excess = mean(op) - Complex{own.shift, 0};
    Complex square = excess * excess;
    for (const Element& a : op) {
      for (const Element& b : op) {
        const Complex hole = from_real<Complex>(a.column == b.row ? 1 : 0) - state(b.row, a.column);
        square += a.value * b.value * state(a.row, b.column) * hole;
      }
    }
    energy += strength * square;
    size += magnitude(strength * square);
  }
  // Each has a field of its own, except that of the densities, which keeps every symmetry.
  for (const Square& own : hamiltonian.driven) {
    const Complex term =
        (own.source == Square::kOfLongRange ? 0 : std::sin(1.0 + own.oscillator)) * mean(own.op);
    energy += term;
    size += magnitude(term);
  }
  return {energy, size};
}

Complex random_state(int m, int n) {
  const auto [re, im] = RandomStream{1, 0}.uniform(Purpose::kSymmetryTest, m, n);
  return {re - 0.5, im - 0.5};
}

bool are_equal(std::pair<Complex, double> energy, std::pair<Complex, double> other) {
  return magnitude(energy.first - other.first) <= 1e-11 * (energy.second + 1);
}

// On the elements of K above its diagonal, by their places in it.
std::vector<HoppingSlope> slopes_of(const OneBody& op, double g, const OneBody& kinetic) {
  const auto place = [](const Element& own) { return std::pair(own.row, own.column); };
  std::vector<HoppingSlope> slopes;
  for (const Element& own : g != 0 ? op : OneBody{}) {
    const auto found = std::ranges::lower_bound(kinetic, place(own), {}, place);
    if (own.row > own.column || found == kinetic.end() || place(*found) != place(own)) continue;
    const double along = real_dot(found->value, own.value) / abs2(found->value);
    if (std::abs(along) >= 1e-9)
      slopes.push_back({static_cast<int>(found - kinetic.begin()), g * along});
  }
  return slopes;
}

void add_phonons(Hamiltonian& hamiltonian, const ModelOptions& options) {
  hamiltonian.quanta = "phonons";
  const std::vector<PhononFamily> families = phonon_families(hamiltonian.lattice, options);
  const OneBody kinetic = families.empty() ? OneBody{} : hamiltonian.kinetic();
  for (int number = 0; number < std::ssize(families); ++number) {
    const auto& [whole, shift, omega, g, mode_at] = families[number];
    for (int anchor = 0; anchor < whole.anchors; ++anchor) {
      if (mode_at[anchor] < 0) continue;
      OneBody op = in_cell(whole, anchor, hamiltonian.lattice.ndim, hamiltonian.tracked());
      if (op.empty()) throw Refusal("model.phonons", "the terms of an operator cancel");
      const double centre = -2 * g / omega * (hamiltonian.middle_of(op) - shift);
      hamiltonian.oscillators.push_back({omega, number, centre, slopes_of(op, g, kinetic)});
      hamiltonian.squares.push_back({std::move(op), shift, -g * g / omega, Square::kOfOscillators,
                                     static_cast<int>(hamiltonian.oscillators.size()) - 1, g});
    }
  }
}

}  // namespace

OneBody in_cell(const Operator& whole, int cell, int sites, int tracked) {
  OneBody op;
  for (const Term& term : whole.terms) {
    if (term.ladders.empty()) continue;
    const Ladder& created = term.ladders[0];
    const Ladder& destroyed = term.ladders[1];
    const Tap row = created.stencil->tap(0, cell);
    for (int k = 0; k < destroyed.stencil->width; ++k) {
      const Tap column = destroyed.stencil->tap(k, cell);
      for (int each = 0; each < (created.flavor == kEachFlavor ? tracked : 1); ++each) {
        const auto mode = [&](const Ladder& ladder, Tap tap) {
          return (ladder.flavor == kEachFlavor ? each : ladder.flavor) * sites + tap.site;
        };
        op.push_back(
            {mode(created, row), mode(destroyed, column), conj(row.amplitude) * column.amplitude});
      }
    }
  }
  return merged(std::move(op));
}

double Hamiltonian::middle_of(const OneBody& op) const {
  double trace = 0;
  for (const Element& own : op) trace += own.row == own.column ? own.value.re : 0;
  return trace * flavors / tracked() / 2;
}

double Hamiltonian::typical_displacement(const Square& coupling, double beta) const {
  const OscillatorMode& mode = oscillators[coupling.oscillator];
  double reach = 0;
  for (const Element& own : coupling.op) reach += magnitude(own.value) * flavors / tracked() / 2;
  return std::abs(mode.centre) + 2 * std::abs(coupling.g) * reach / mode.omega +
         2 / std::sqrt(std::tanh(mode.omega * beta / 2));
}

OneBody sum_of(const Hamiltonian& hamiltonian, const std::vector<ModelTerm>& terms) {
  OneBody sum;
  for (const ModelTerm& term : terms)
    for_cells(hamiltonian, term, [&](const OneBody& op) { add_scaled(sum, term.strength, op); });
  return sum;
}

OneBody merged(OneBody op) {
  constexpr double kRounding = 1e-14;
  std::ranges::stable_sort(op, {},
                           [](const Element& own) { return std::pair(own.row, own.column); });
  OneBody result;
  for (auto next = op.begin(); next != op.end();) {
    Element sum{next->row, next->column, {}};
    double size = 0;
    for (; next != op.end() && next->row == sum.row && next->column == sum.column; ++next) {
      sum.value += next->value;
      size += magnitude(next->value);
    }
    for (double* part : {&sum.value.re, &sum.value.im})
      *part = std::abs(*part) > kRounding * size ? *part : 0;
    if (abs2(sum.value) > 0) result.push_back(sum);
  }
  return result;
}

OneBody replicated(const OneBody& op, int sites, int flavors) {
  OneBody result;
  for (int flavor = 0; flavor < flavors; ++flavor) {
    for (const auto [row, column, value] : op)
      result.push_back({flavor * sites + row, flavor * sites + column, value});
  }
  return result;
}

Hamiltonian::Hamiltonian(const Lattice& given, const ModelOptions& options, Rewriting asked)
    : lattice(given), flavors(options.flavors), v(options.v), has_terms(!options.terms.empty()) {
  const int sites = lattice.ndim;
  const int orbitals = lattice.crystal ? lattice.crystal->orbitals() : sites;
  const std::vector<double>& potential = options.potential;
  for (int i = 0; i < std::ssize(potential); ++i) {
    lattice.energy[i] += potential[i];
    is_homogeneous = is_homogeneous && std::abs(potential[i] - potential[i % orbitals]) < 1e-12;
  }
  if (options.disorder && options.disorder->apply(lattice) && sites > orbitals)
    is_homogeneous = false;
  // The loops round a torus enclose a flux that depends on their place.
  if (!options.flux.empty()) is_homogeneous = false;
  for (int i = 0; i < sites && options.h != 0; ++i)
    fields.insert(fields.end(),
                  {{i, i, {-options.h / 2, 0}}, {sites + i, sites + i, {options.h / 2, 0}}});
  for (const auto* terms : {&options.fields, &options.interactions, &options.terms}) {
    for (const ModelTerm& term : *terms) is_homogeneous = is_homogeneous && !term.cells;
  }
  std::ranges::copy(sum_of(*this, fields_of(lattice, options)), std::back_inserter(fields));
  fields = merged(std::move(fields));
  for (int source = 0; source < std::ssize(options.interactions); ++source) {
    const ModelTerm& term = options.interactions[source];
    for_cells(*this, term, [&](OneBody op) {
      squares.push_back({std::move(op), term.shift - term.op.constant(), term.strength, source});
    });
  }
  rewrite(*this, options, asked);
  add_phonons(*this, options);
  add_bosons(*this, options);
  if (options.ground_state) projected = projected_from(*this, *options.ground_state);
}

bool Hamiltonian::is_plain() const {
  return flavors == 2 && v == 0 && fields.empty() && squares.empty() && !bosons &&
         lattice.spin_hopping.empty() && !mixes_flavors();
}

OneBody Hamiltonian::kinetic() const {
  OneBody op;
  for (int b = 0; b < lattice.bonds(); ++b) {
    const auto [i, j] = lattice.l_bonds[b];
    const SpinBlock block = lattice.hopping_block(b);
    for (int k = 0; k < tracked() * tracked(); ++k) {
      const Element forth{k / 2 * lattice.ndim + i, k % 2 * lattice.ndim + j,
                          -block.at.at(k / 2).at(k % 2)};
      op.insert(op.end(), {forth, {forth.column, forth.row, conj(forth.value)}});
    }
  }
  return merged(std::move(op));
}

OneBody Hamiltonian::all_hoppings() const {
  OneBody op = kinetic();
  std::ranges::copy_if(fields, std::back_inserter(op), [&](const Element& own) {
    return has_terms && own.row % lattice.ndim != own.column % lattice.ndim;
  });
  return merged(std::move(op));
}

std::vector<double> Hamiltonian::hopping_sums() const {
  if (!has_terms) return lattice.hopping_sums();
  std::vector<double> sums(lattice.ndim);
  for (const Element& own : all_hoppings())
    sums[own.row % lattice.ndim] += magnitude(own.value) / tracked();
  return sums;
}

std::vector<int> Hamiltonian::neighbour_bonds() const {
  std::vector<int> bonds;
  for (int b = 0; b < lattice.bonds() && v != 0; ++b) {
    if (lattice.scale[b] == HoppingScale::kT) bonds.push_back(b);
  }
  return bonds;
}

bool turns_spins(const OneBody& op, int sites) {
  return std::ranges::any_of(
      op, [&](const Element& own) { return own.row / sites != own.column / sites; });
}

bool Hamiltonian::turns_spins() const {
  const auto turns = [](const SpinBlock& block) {
    return abs2(block.at[0][1]) + abs2(block.at[1][0]) > 0;
  };
  return std::ranges::any_of(lattice.spin_hopping, turns) ||
         any_operator(*this,
                      [&](const OneBody& op) { return dqmc::turns_spins(op, lattice.ndim); });
}

bool Hamiltonian::is_polarized() const {
  return projected &&
         std::ranges::min(projected->particles) != std::ranges::max(projected->particles);
}

// A sum of squares can be symmetric though none of them is. So this compares the energy of a random
// state with that of the same state after an arbitrary rotation.
bool Hamiltonian::has_spin_symmetry() const {
  if (flavors != 2 || is_plain()) return true;
  const int sites = lattice.ndim;
  const Complex a = std::cos(0.7) * unit_phase(0.4);
  const Complex b = std::sin(0.7) * unit_phase(1.3);
  const SpinBlock turn{{{{a, b}, {-conj(b), conj(a)}}}};
  const Correlations turned = [&](int m, int n) {
    Complex sum{};
    for (int k = 0; k < 4; ++k) {
      sum += conj(turn.at.at(m / sites).at(k / 2)) * turn.at.at(n / sites).at(k % 2) *
             random_state(k / 2 * sites + m % sites, k % 2 * sites + n % sites);
    }
    return sum;
  };
  return are_equal(energy_in(*this, random_state), energy_in(*this, turned));
}

std::vector<PointOperation> Hamiltonian::point_group() const {
  if (!lattice.crystal || !is_homogeneous || (bosons && !bosons->kinds.empty())) return {};
  const int sites = lattice.ndim;
  const std::vector<int> signs = lattice.staggered_signs();
  const auto energy_after = [&](const std::function<int(int)>& moved) {
    const auto mode_after = [&](int mode) { return mode / sites * sites + moved(mode % sites); };
    const auto state = [&](int m, int n) { return random_state(mode_after(m), mode_after(n)); };
    auto [energy, size] = energy_in(*this, state);
    for (const int b : neighbour_bonds()) {
      const auto [i, j] = lattice.l_bonds[b];
      energy += state(i, i) * state(j, j);
    }
    return std::pair(energy, size);
  };
  const auto unmoved = energy_after(std::identity());
  std::vector<PointOperation> operations = point_operations(*lattice.crystal);
  std::erase_if(operations, [&](const PointOperation& operation) {
    const auto moved = [&](int site) { return operation.site_after(lattice.grid(), site); };
    for (int i = 0; i < sites; ++i) {
      if (lattice.interaction[moved(i)] != lattice.interaction[i] ||
          std::abs(lattice.energy[moved(i)] - lattice.energy[i]) > 1e-12 ||
          (!signs.empty() && signs[moved(i)] * signs[i] != signs[moved(0)] * signs[0]))
        return true;
    }
    return !are_equal(unmoved, energy_after(moved));
  });
  return operations;
}

bool Hamiltonian::has_further_currents() const {
  if (!lattice.crystal) return false;
  const Crystal& crystal = *lattice.crystal;
  if (std::ranges::any_of(crystal.cell.hoppings, [&](const Hopping& hopping) {
        return crystal.ends_on_its_site(hopping) && std::abs(crystal.reach_along_x(hopping)) > 1e-9;
      }))
    return true;
  const auto along_x = [&](int mode) {
    const int site = mode % lattice.ndim;
    return dot(crystal.cell.vectors[0],
               crystal.position(crystal.grid.coordinates(site / crystal.orbitals()),
                                site % crystal.orbitals()));
  };
  return any_element(*this, [&](const Element& own) {
    return std::abs(along_x(own.row) - along_x(own.column)) > 1e-9;
  });
}

// An operator that is purely imaginary has a real square.
bool Hamiltonian::has_complex_terms() const {
  const auto has = [](const OneBody& op, double Complex::* part) {
    return std::ranges::any_of(op, [&](const Element& own) { return own.value.*part != 0; });
  };
  return has(fields, &Complex::im) ||
         std::ranges::any_of(driven,
                             [&](const Square& own) { return has(own.op, &Complex::im); }) ||
         (projected && projected->is_given && has(projected->trial, &Complex::im)) ||
         std::ranges::any_of(squares, [&](const Square& square) {
           return has(square.op, &Complex::im) &&
                  (square.shift != 0 || has(square.op, &Complex::re));
         });
}

std::vector<double> Hamiltonian::further_couplings() const {
  std::vector<double> sums(lattice.ndim);
  for (const int b : neighbour_bonds()) {
    for (const int site : {lattice.l_bonds[b].i, lattice.l_bonds[b].j}) sums[site] += std::abs(v);
  }
  for (const Element& own : fields) {
    const bool is_hopping = has_terms && own.row % lattice.ndim != own.column % lattice.ndim;
    sums[own.row % lattice.ndim] += magnitude(own.value) / (is_hopping ? tracked() : 1);
  }
  for (const Square& square : squares) {
    for (const Element& own : square.op)
      sums[own.row % lattice.ndim] += 2 * std::abs(square.strength) * abs2(own.value) / tracked();
  }
  for (int i = 0; bosons && i < lattice.ndim; ++i) sums[i] += bosons->couplings_at[i];
  return sums;
}

}  // namespace dqmc
