#include "core/models/phonons.hpp"

#include <set>

#include "core/base/error.hpp"
#include "core/models/operators.hpp"

namespace dqmc {
namespace {

// Of a bond with a phonon. In a fitted band, symmetry leaves some neighbours' orbitals with mere
// noise for a hopping.
double weakest_hopping(const Lattice& lattice) {
  constexpr double kShareOfLargest = 0.01;
  double largest = 0;
  for (int b = 0; lattice.crystal && lattice.crystal->cell.is_fitted && b < lattice.bonds(); ++b) {
    if (lattice.scale[b] == HoppingScale::kT)
      largest = std::max(largest, magnitude(lattice.hopping[b]));
  }
  return kShareOfLargest * largest;
}

// For each cell, a step along each kind of bond that t scales. A bond is taken once, even if
// several of the cell's hoppings make it up.
std::vector<Step> scaled_steps(const Lattice& lattice) {
  std::vector<Step> steps;
  if (!lattice.crystal) {
    for (int bond = 0; bond < lattice.bonds(); ++bond) steps.push_back({bond, 1});
    return steps;
  }
  const double weakest = weakest_hopping(lattice);
  std::set<int> taken;
  std::vector<std::vector<Step>> kinds;
  for (std::vector<Step> kind : lattice.steps_of_hopping) {
    for (Step& step : kind) {
      if (step.direction != 0 &&
          (lattice.scale[step.bond] != HoppingScale::kT ||
           magnitude(lattice.hopping[step.bond]) < weakest || !taken.insert(step.bond).second))
        step = {0, 0};
    }
    if (std::ranges::count(kind, 0, &Step::direction) < std::ssize(kind)) kinds.push_back(kind);
  }
  for (int cell = 0; cell < lattice.grid().cells(); ++cell) {
    for (const std::vector<Step>& kind : kinds) steps.push_back(kind[cell]);
  }
  return steps;
}

// Σ z c†_i c_j + h.c., where z is the phase of the bond's hopping without the factor t.
UserOperator bond_operator(const Lattice& lattice, double t) {
  std::vector<Tap> from;
  std::vector<Tap> to;
  for (const Step step : scaled_steps(lattice)) {
    const Complex hopping = (t < 0 ? -1.0 : 1.0) * lattice.hopping[step.bond];
    const Complex z = abs2(hopping) > 0 ? (1 / magnitude(hopping)) * hopping : Complex{1, 0};
    from.push_back({lattice.l_bonds[step.bond].i, {step.direction != 0 ? 1.0 : 0.0, 0}});
    to.push_back({lattice.l_bonds[step.bond].j, z});
  }
  if (from.empty())
    throw Refusal("model.type", "ssh needs a bond that t scales, and there is none");
  const auto stencil = [](const std::vector<Tap>& taps) {
    return make_stencil(1, [taps](int, int anchor) { return taps[anchor]; });
  };
  const Operator hop =
      bilinear(static_cast<int>(from.size()), kEachFlavor, stencil(from), kEachFlavor, stencil(to));
  return {hop + adjoint(hop), [from](int anchor) { return from[anchor].amplitude.re != 0; }};
}

}  // namespace

std::vector<PhononFamily> phonon_families(const Lattice& lattice, const ModelOptions& options) {
  std::vector<PhononFamily> families;
  int modes = static_cast<int>(options.bosons.size()) * cells_of(lattice).grid.cells();
  const auto add = [&](const UserOperator& own, double shift, double omega, double g) {
    PhononFamily& family = families.emplace_back(PhononFamily{own.op, shift, omega, g});
    for (int anchor = 0; anchor < own.op.anchors; ++anchor)
      family.mode_at.push_back(own.exists(anchor) ? modes++ : -1);
  };
  if (options.type->phonons == OwnPhonons::kOnSites) {
    add({density_operator(lattice.ndim), [](int) { return true; }}, options.flavors / 2.0,
        options.own.at("omega"), options.own.at("g"));
  } else if (options.type->phonons == OwnPhonons::kOnBonds) {
    add(bond_operator(lattice, options.t), 0, options.own.at("omega"), options.own.at("g"));
  }
  for (const ModelTerm& term : options.phonons) {
    OperatorDefinition op = term.op;
    std::erase_if(op.products, [](const LadderProduct& own) { return own.ladders.empty(); });
    add(expand(lattice, op), term.shift - term.op.constant(), term.omega, term.strength);
  }
  return families;
}

Operator displacement_operator(const std::vector<int>& mode_at) {
  const Stencil modes = make_stencil(1, [mode_at](int, int anchor) {
    return Tap{std::max(mode_at[anchor], 0), {mode_at[anchor] >= 0 ? 1.0 : 0.0, 0}};
  });
  return {static_cast<int>(mode_at.size()), {{{1, 0}, {}, {{modes, true}}}}};
}

// By the virial theorem, ω b†b has the mean of ω (X² − 1)/2 + g X (O − shift)/2. That has far less
// noise than differences of X along τ.
Operator phonon_energy(const PhononFamily& family) {
  const Operator x = displacement_operator(family.mode_at);
  return weighted(
      family.omega / 2 * (x * x + -1.0) + 1.5 * family.g * (x * (family.op + -family.shift)),
      [mode_at = family.mode_at](int anchor) { return mode_at[anchor] >= 0 ? 1 : 0; });
}

}  // namespace dqmc
