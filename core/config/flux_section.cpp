// The key model.flux, as far as it depends on the lattice.
#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/config/lattice_section.hpp"

namespace dqmc {
namespace {

// A formula such as L^2/3 may miss by rounding.
double whole_flux(const Value& key, double flux) {
  if (std::abs(std::remainder(flux, 1)) > 1e-9)
    key.fail(fmt::format(
        "{} does not fit the torus, which takes a whole number of quanta; an open edge takes any",
        flux));
  return std::round(flux);
}

bool turns_spins(const Crystal& crystal) {
  const auto along = [](const Hopping& own) {
    const auto [up, down] = own.with_spin.value_or(SpinBlock{}).at;
    return abs2(up[1]) + abs2(down[0]) > 0;
  };
  const auto on = [](const Orbital& own) { return own.splitting[0] != 0 || own.splitting[1] != 0; };
  return std::ranges::any_of(crystal.cell.hoppings, along) ||
         std::ranges::any_of(crystal.cell.orbitals, on);
}

void check_different_fluxes(const Value& key, const Crystal& crystal, const ModelOptions& model) {
  if (model.flavors > 2)
    key.fail(fmt::format("only two flavours can feel different fluxes, and the model has {}",
                         model.flavors));
  if (turns_spins(crystal))
    key.fail(
        "differs between the spins, so a hopping or a splitting that turns them is not gauge "
        "invariant");
}

}  // namespace

void apply_flux(const Value& key, Crystal& crystal, const ModelOptions& model) {
  if (model.flux.empty()) return;
  if (crystal.dimensions() != 2)
    key.fail(fmt::format("needs a lattice of two dimensions, and this one has {}",
                         crystal.dimensions()));
  crystal.flux = model.flux;
  if (!crystal.boundaries[0].open && !crystal.boundaries[1].open) {
    for (double& flux : crystal.flux) flux = whole_flux(key, flux);
  }
  if (std::ranges::any_of(crystal.cell.hoppings,
                          [&](const Hopping& own) { return crystal.ends_on_its_site(own); }))
    key.fail("a hopping reaches round the lattice to its own site; use a larger lattice.size");
  if (crystal.has_different_fluxes()) check_different_fluxes(key, crystal, model);
  if (model.type->phonons == OwnPhonons::kOnBonds &&
      (crystal.has_different_fluxes() || model.t == 0))
    key.fail(
        "the phonons of ssh take their phase from one hopping of all flavours; give them as "
        "model.phonons with a list of terms");
}

}  // namespace dqmc
