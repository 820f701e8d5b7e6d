#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"

namespace dqmc {
namespace {

void read_energy(const Value& section, const char* key, double& energy) {
  if (const Value* value = section.find(key))
    energy = value->number(-kLargestEnergy, kLargestEnergy);
}

void read_gauge(const Value& section, ModelConfig& model) {
  section.allow_keys({"type", "t", "flavors", "J", "K", "compact", "mu", "t2", "kinetic"});
  for (const char* key : {"mu", "t2"}) {
    const Value* value = section.find(key);
    if (value != nullptr && value->number(-1e300, 1e300) != 0)
      value->fail("must be 0 for u1_gauge");
  }
  if (const Value* value = section.find("kinetic")) value->choice({"checkerboard"});
  if (const Value* value = section.find("compact")) model.compact = value->boolean();
  if (const Value* value = section.find("flavors")) {
    model.flavors = value->integer(2, 1000);
    if (model.flavors % 2 != 0) value->fail("must be even, or the weight is not positive");
  }
  model.j = section.at("J").number(1e-9, 1e6);
  model.k = section.at("K").number(-1e6, 1e6);
}

void read_hubbard(const Value& section, ModelConfig& model) {
  section.allow_keys({"type", "t", "t2", "t_perp", "U", "mu", "density", "kinetic", "flavors"});
  if (const Value* value = section.find("flavors");
      value != nullptr && value->integer(1, 1000) != 2) {
    value->fail("must be 2 for hubbard");
  }
  if (const Value* value = section.find("kinetic")) {
    model.exact_kinetic = value->choice({"checkerboard", "exact"}) == "exact";
  }
  read_energy(section, "t2", model.t2);
  read_energy(section, "t_perp", model.t_perp);
  read_energy(section, "U", model.u);
  read_energy(section, "mu", model.mu);
  if (const Value* value = section.find("density")) {
    if (section.find("mu") != nullptr) value->fail("give either mu or density, not both");
    model.density = value->number(0.001, 1.999);
  }
}

}  // namespace

ModelConfig read_model(const Value& section) {
  if (section.find("type") == nullptr) {
    section.allow_keys({"type", "t", "t2", "t_perp", "U", "mu", "density", "kinetic", "flavors",
                        "J", "K", "compact"});
  }
  ModelConfig model;
  if (section.at("type").choice({"hubbard", "u1_gauge"}) == "hubbard") model.type = Model::kHubbard;
  read_energy(section, "t", model.t);
  model.t_perp = model.t;
  model.type == Model::kGauge ? read_gauge(section, model) : read_hubbard(section, model);
  return model;
}

}  // namespace dqmc
