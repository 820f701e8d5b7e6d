#include "core/config/lattice_section.hpp"

#include <algorithm>

#include "core/config/sections.hpp"

namespace dqmc {
namespace {

const Value* first_given(const Value& section, std::initializer_list<const char*> keys) {
  for (const char* key : keys) {
    if (const Value* value = section.find(key)) return value;
  }
  return nullptr;
}

// A parameter that multiplies nothing is a mistake.
void check_scales(const Value& model, const Config& config) {
  const auto used = [&](HoppingScale scale) {
    return std::ranges::count(config.given.cell.hoppings, scale, &Hopping::scale) > 0;
  };
  if (config.couplings.t2 != 0 && !used(HoppingScale::kT2)) {
    model.at("t2").fail(config.lattice.crystal
                            ? "no entry of lattice.hoppings has `scale: t2`"
                            : "a bond table has no second neighbours; use lattice.amplitudes");
  }
  if (model.find("t_perp") != nullptr && !used(HoppingScale::kTPerp)) {
    model.at("t_perp").fail("only the bilayer lattice has it");
  }
}

void set_site_terms(const Value& model, Config& config) {
  const std::vector<Orbital> orbitals = config.lattice.crystal
                                            ? config.lattice.crystal->orbitals_with_images()
                                            : std::vector<Orbital>(1);
  for (int site = 0; site < config.lattice.ndim; ++site) {
    const Orbital& orbital = orbitals[site % orbitals.size()];
    if (!orbital.u && !names_interaction(model))
      model.fail_at(
          config.couplings.flavors == 1 ? "V" : "U",
          "is required but missing, unless another interaction is named; 0 asks for free fermions");
    config.lattice.interaction.push_back(orbital.u.value_or(config.couplings.u));
    config.lattice.energy.push_back(orbital.energy);
  }
}

}  // namespace

Complex read_amplitude(const std::vector<Value>& parts) {
  if (parts.size() > 2) parts[2].fail("an amplitude is one number, or its real and imaginary part");
  const auto part = [&](std::size_t k) {
    return k < parts.size() ? parts[k].number(-kLargestEnergy, kLargestEnergy) : 0;
  };
  return {part(0), part(1)};
}

void read_lattice(const Value& section, const Value& model, Config& config) {
  section.allow_keys(key_names_in("lattice"));
  const Value* table_key =
      first_given(section, {"l_bonds", "ndim", "nfam", "lfam", "amplitudes", "plaquettes"});
  if (table_key == nullptr) {
    read_crystal(section, model, config);
  } else if (first_given(section, {"type", "size", "boundary", "vectors", "orbitals", "hoppings",
                                   "alternating", "fitted"}) != nullptr) {
    table_key->fail("give either type and size, or a bond table, not both");
  } else {
    if (!config.couplings.flux.empty())
      model.at("flux").fail("needs a generated lattice, since a bond table has no positions");
    read_table(section, config);
  }
  check_scales(model, config);
  if (config.couplings.type->takes("model.U")) set_site_terms(model, config);
}

}  // namespace dqmc
