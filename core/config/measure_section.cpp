#include <fmt/format.h>

#include <array>

#include "core/config/sections.hpp"

namespace dqmc {
namespace {

constexpr std::array<std::string_view, 8> kGroups{"green",   "spin",  "density", "pair",
                                                  "current", "dimer", "bond",    "flux"};

// What a group of observables needs and the config lacks; null if nothing.
const char* missing_for(std::string_view group, const Config& config) {
  const Lattice& lattice = config.lattice;
  if (group == "current") {
    if (config.is_gauge()) return "model.type: hubbard";
    if (lattice.hoppings_along_x().empty()) return "a generated lattice with bonds along x";
    return config.measure.time_displaced ? nullptr : "measure.time_displaced: true";
  }
  if (group != "dimer" && group != "bond" && group != "flux") return nullptr;
  if (!config.is_gauge()) return "model.type: u1_gauge";
  if (group == "flux") return lattice.plaquettes() > 0 ? nullptr : "a lattice with plaquettes";
  return lattice.grid().lx > 1 ? nullptr : "a generated lattice with bonds along x";
}

void read_estimator(const Value& section, Config& config) {
  MeasureConfig& measure = config.measure;
  if (const Value* value = section.find("estimator"); value != nullptr && !value->is("auto")) {
    const bool exact = value->choice({"auto", "exact", "stochastic"}) == "exact";
    if (!exact && !config.uses_hmc()) {
      value->fail("the local sampler has the exact G at hand; stochastic needs sampler.type: hmc");
    }
    measure.estimator = exact ? Estimator::kExact : Estimator::kStochastic;
  }
  if (const Value* value = section.find("noise_vectors"))
    measure.noise_vectors = value->integer(4, 256);
}

}  // namespace

void read_measure(const Value& section, Config& config) {
  MeasureConfig& measure = config.measure;
  section.allow_keys({"time_displaced", "groups", "every", "estimator", "noise_vectors"});
  measure.time_displaced = config.is_gauge();
  if (const Value* value = section.find("time_displaced"))
    measure.time_displaced = value->boolean();
  if (const Value* value = section.find("every")) measure.every = value->integer(1, 1000000);
  read_estimator(section, config);
  const Value* groups = section.find("groups");
  if (groups == nullptr) {
    for (const auto group : kGroups) {
      if (missing_for(group, config) == nullptr) measure.groups.emplace(group);
    }
    return;
  }
  for (const Value& item : groups->is_list() ? groups->items() : std::vector{*groups}) {
    const std::string group = item.choice({kGroups.begin(), kGroups.end()});
    if (const char* missing = missing_for(group, config)) {
      item.fail(fmt::format("the {} observables need {}", group, missing));
    }
    measure.groups.insert(group);
  }
}

}  // namespace dqmc
