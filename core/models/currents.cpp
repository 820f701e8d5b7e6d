#include "core/models/currents.hpp"

#include <algorithm>
#include <set>

#include "core/measure/user_operator.hpp"

namespace dqmc {
namespace {

NormalForm number_on(int orbital, int flavor, Offset cell = {}) {
  return NormalForm({{1, 0}, {{true, flavor, orbital, cell}, {false, flavor, orbital, cell}}});
}

NormalForm plain_number(double value) { return NormalForm({{value, 0}, {}}); }

// Σ c† S c between two sites.
NormalForm spin_bilinear(const SpinBlock& block, int to, int from, Offset offset) {
  NormalForm sum;
  for (int k = 0; k < 4; ++k)
    sum += NormalForm(
        {block.at.at(k / 2).at(k % 2), {{true, k / 2, to, {}}, {false, k % 2, from, offset}}});
  return sum;
}

NormalForm energy_of_site(const Orbital& own, int orbital, double u, const ModelOptions& options) {
  NormalForm sum;
  for (int a = 0; a < options.flavors; ++a) {
    sum += Complex{own.energy, 0} * number_on(orbital, a);
    for (int b = 0; b < a; ++b)
      sum += Complex{u, 0} * (number_on(orbital, a) - plain_number(0.5)) *
             (number_on(orbital, b) - plain_number(0.5));
  }
  for (int axis = 0; axis < 3; ++axis) {
    const double size = own.splitting.at(axis) - (axis == 2 ? options.h / 2 : 0);
    sum += Complex{size, 0} *
           spin_bilinear(SpinBlock::of(static_cast<SpinMatrix>(axis + 1)), orbital, orbital, {});
  }
  return sum;
}

NormalForm energy_of_bond(const Crystal& crystal, const Hopping& own, const ModelOptions& options) {
  NormalForm hop({{own.amplitude,
                   {{true, kEachFlavor, own.from, {}}, {false, kEachFlavor, own.to, own.offset}}}},
                 options.flavors);
  if (own.with_spin) hop += spin_bilinear(*own.with_spin, own.from, own.to, own.offset);
  const auto excess = [&](int orbital, Offset cell) {
    NormalForm sum = plain_number(-options.flavors / 2.0);
    for (int flavor = 0; flavor < options.flavors; ++flavor)
      sum += number_on(orbital, flavor, cell);
    return sum;
  };
  const bool repels = own.scale == HoppingScale::kT && !crystal.ends_on_its_site(own);
  return Complex{repels ? options.v : 0, 0} * excess(own.from, {}) * excess(own.to, own.offset) -
         hop - hop.adjoint();
}

Offset difference(Offset to, Offset from) {
  std::ranges::transform(to, from, to.begin(), std::minus());
  return to;
}

// Products that differ by a translation are one, in a sum over all cells.
NormalForm from_first_ladder(const NormalForm& form) {
  NormalForm sum;
  for (const auto& [ladders, coefficient] : form.terms()) {
    if (!ladders.empty())
      sum += NormalForm({coefficient, ladders}).shifted(difference({}, ladders.front().offset));
  }
  return sum;
}

// The steps that bring a ladder of the second onto a mode of the first.
std::set<Offset> meetings(const LadderString& first, const LadderString& second) {
  std::set<Offset> steps;
  for (const CellLadder& a : first) {
    for (const CellLadder& b : second) {
      if (a.orbital == b.orbital && a.flavor == b.flavor)
        steps.insert(difference(a.offset, b.offset));
    }
  }
  return steps;
}

}  // namespace

double displacement_by(const Crystal& crystal, const LadderString& ladders, int axis) {
  constexpr double kRounding = 1e-12;
  double sum = 0;
  for (const CellLadder& own : ladders)
    sum += (own.creates ? 1 : -1) * crystal.position(own.offset, own.orbital).at(axis);
  return std::abs(sum) > kRounding ? sum : 0;
}

Currents::Currents(const Lattice& lattice, const Crystal& crystal, const ModelOptions& options)
    : crystal_(crystal) {
  for (int orbital = 0; orbital < crystal.orbitals(); ++orbital) {
    const double u =
        lattice.interaction[orbital] - (options.added_u.empty() ? 0 : options.added_u[orbital]);
    energy_ += energy_of_site(crystal.cell.orbitals[orbital], orbital, u, options);
  }
  for (const Hopping& hopping : crystal.cell.hoppings) {
    if (!crystal.is_too_thin_for(hopping)) energy_ += energy_of_bond(crystal, hopping, options);
  }
  for (const auto* terms : {&options.fields, &options.terms}) {
    for (const ModelTerm& term : *terms) {
      if (!term.cells)
        energy_ += Complex{term.strength, 0} * NormalForm(term.op.products, options.flavors);
    }
  }
  for (const ModelTerm& square : options.interactions) {
    if (square.cells) continue;
    const NormalForm shifted =
        NormalForm(square.op.products, options.flavors) - plain_number(square.shift);
    energy_ += Complex{square.strength, 0} * shifted * shifted;
  }
  // In a magnetic field, a shift would change the phases of hops.
  if (options.flux.empty()) energy_ = from_first_ladder(energy_);
}

double Currents::position(const LadderString& ladders, int axis) const {
  double sum = 0;
  for (const CellLadder& own : ladders) sum += crystal_.position(own.offset, own.orbital).at(axis);
  return sum / static_cast<double>(ladders.size());
}

NormalForm Currents::of_charge(int axis) const {
  NormalForm sum;
  for (const auto& [ladders, value] : energy_.terms())
    sum += NormalForm({Complex{0, -displacement_by(crystal_, ladders, axis)} * value, ladders});
  return sum;
}

NormalForm Currents::diamagnetic(int axis, int other) const {
  NormalForm sum;
  for (const auto& [ladders, value] : energy_.terms())
    sum += NormalForm({-displacement_by(crystal_, ladders, axis) *
                           displacement_by(crystal_, ladders, other) * value,
                       ladders});
  return sum;
}

// i Σ x_t [h_s, h_t] over all terms s and t is (i/2) Σ (x_t − x_s) [h_s, h_t], which repeats.
NormalForm Currents::of_energy(int axis) const {
  constexpr double kRounding = 1e-12;
  NormalForm sum;
  for (const auto& [here, value] : energy_.terms()) {
    const NormalForm term({value, here});
    for (const auto& [there, other_value] : energy_.terms()) {
      for (const Offset step : meetings(here, there)) {
        const NormalForm other = NormalForm({other_value, there}).shifted(step);
        const double distance = position(here, axis) - position(other.terms().begin()->first, axis);
        if (std::abs(distance) > kRounding)
          sum += Complex{0, distance / 2} * from_first_ladder(other * term - term * other);
      }
    }
  }
  return sum;
}

}  // namespace dqmc
