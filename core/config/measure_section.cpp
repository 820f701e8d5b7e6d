#include <fmt/format.h>

#include <algorithm>

#include "core/config/sections.hpp"

namespace dqmc {
namespace {

bool has_group(const ModelType& type, std::string_view group) {
  return std::ranges::count(type.groups, group) > 0;
}

std::vector<std::string_view> all_groups() {
  std::vector<std::string_view> groups;
  for (const ModelType& type : model_types()) {
    for (const std::string_view group : type.groups) {
      if (std::ranges::count(groups, group) == 0) groups.push_back(group);
    }
  }
  return groups;
}

// What a group of observables needs and the config lacks; empty if nothing.
std::string missing_for(std::string_view group, const Config& config, bool time_displaced) {
  const Lattice& lattice = config.lattice;
  if (!has_group(*config.couplings.type, group))
    return types_that([&](const ModelType& type) { return has_group(type, group); });
  if (group == "current") {
    if (lattice.hoppings_along_x().empty()) return "a generated lattice with bonds along x";
    return time_displaced ? "" : "measure.time_displaced: true";
  }
  if (config.couplings.flavors == 1 && (group == "spin" || group == "pair"))
    return "more than one flavour";
  if (const auto& crystal = lattice.crystal;
      group == "pair" && crystal && crystal->flux_of(0) + crystal->flux_of(1) != 0)
    return "a pair that feels no net model.flux, or else their sums are not gauge invariant";
  if (group == "phonon") return config.couplings.has_phonons() ? "" : "a model with phonons";
  if (group == "flux") return lattice.plaquettes() > 0 ? "" : "a lattice with plaquettes";
  const bool needs_x = group == "dimer" || group == "bond";
  return needs_x && lattice.grid().lx < 2 ? "a generated lattice with bonds along x" : "";
}

std::set<std::string> groups_for(const Config& config, bool time_displaced) {
  std::set<std::string> groups;
  for (const auto group : all_groups()) {
    if (missing_for(group, config, time_displaced).empty()) groups.emplace(group);
  }
  return groups;
}

}  // namespace

std::set<std::string> possible_groups(const Config& config) { return groups_for(config, true); }

void read_measure(const Value& section, Config& config) {
  MeasureOptions& measure = config.measure;
  measure.time_displaced = config.couplings.type->time_displaced;
  const Sampler& sampler = *config.model.sampler;
  measure.reweights = sampler.can_reweight();
  read_keys(section, "measure", config);
  if (measure.estimator == Estimator::kStochastic && !sampler.takes("measure.estimator"))
    section.at("estimator").fail(sampler.refusal_of("measure.estimator"));
  if (measure.transport != TotalCurrents::kNone) {
    const Value& key = section.at("transport");
    if (!has_group(*config.couplings.type, "current"))
      key.fail("needs " + missing_for("current", config, true));
    if (section.find("time_displaced") != nullptr && !measure.time_displaced)
      key.fail("needs measure.time_displaced: true");
    measure.time_displaced = true;
  }
  if (measure.couplings && !measure.thermodynamics)
    section.at("couplings").fail("needs measure.thermodynamics: true");
  const Value* groups = section.find("groups");
  if (groups == nullptr) {
    measure.groups = groups_for(config, measure.time_displaced);
    return;
  }
  for (const Value& item : groups->is_list() ? groups->items() : std::vector{*groups}) {
    const std::string group = item.choice(all_groups());
    if (const std::string missing = missing_for(group, config, measure.time_displaced);
        !missing.empty()) {
      item.fail(fmt::format("the {} observables need {}", group, missing));
    }
    measure.groups.insert(group);
  }
}

}  // namespace dqmc
