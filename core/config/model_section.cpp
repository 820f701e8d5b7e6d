#include <fmt/format.h>

#include <algorithm>

#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"

namespace dqmc {
namespace {

constexpr std::string_view kPrefix = "model.";

std::vector<std::string_view> keys_of(const ModelType& type) {
  std::vector<std::string_view> keys{"type"};
  for (const std::string_view key : type.keys) {
    if (key.starts_with(kPrefix)) keys.push_back(key.substr(kPrefix.size()));
  }
  for (const TypeKey& coupling : type.couplings) keys.push_back(coupling.key);
  keys.insert(keys.end(), type.fixed_keys.begin(), type.fixed_keys.end());
  return keys;
}

const ModelType& read_type(const Value& section) {
  std::vector<std::string_view> names;
  std::set<std::string_view> all_keys;
  for (const ModelType& type : model_types()) {
    names.push_back(type.name);
    for (const std::string_view key : keys_of(type)) all_keys.insert(key);
  }
  if (section.find("type") == nullptr) section.allow_keys({all_keys.begin(), all_keys.end()});
  return *std::ranges::find(model_types(), section.at("type").choice(names), &ModelType::name);
}

// Before the shared keys are read, so that a value is refused as fixed, and not for its range.
void check_fixed_keys(const Value& section, const ModelType& type) {
  for (const std::string_view key : type.fixed_keys) {
    const Value* value = section.find(key);
    if (value == nullptr) continue;

    if (key == "kinetic") {
      value->choice({"checkerboard"});
    } else if (value->number(-HUGE_VAL, HUGE_VAL) != 0) {
      value->fail(fmt::format("must be 0 for {}", type.name));
    }
  }
}

double read_coupling(const Value& section, const TypeKey& coupling) {
  if (coupling.standard && section.find(coupling.key) == nullptr) return *coupling.standard;
  const Value& value = section.at(coupling.key);
  if (coupling.is_flag) return value.boolean() ? 1 : 0;
  return value.number(coupling.lowest, coupling.highest);
}

}  // namespace

void read_model(const Value& section, Config& config) {
  const ModelType& type = read_type(section);
  section.allow_keys(keys_of(type));
  check_fixed_keys(section, type);
  ModelOptions& model = config.couplings = {.type = &type, .flavors = type.flavors};
  read_plain_keys(section, "model", config);
  if (section.find("t_perp") == nullptr) model.t_perp = model.t;
  if (const Value* value = section.find("density")) {
    if (section.find("mu") != nullptr) value->fail("give either mu or density, not both");
    model.density = value->number(0.001, model.flavors - 0.001);
  }
  if (const Value& flux = section.or_empty("flux"); !flux.is_empty()) {
    if (flux.is_list() && std::ssize(flux.items()) != model.flavors)
      flux.fail(fmt::format("a list has one number for each flavour, so {} and not {}",
                            model.flavors, flux.items().size()));
    for (const Value& item : flux.is_list() ? flux.items() : std::vector{flux})
      model.flux.push_back(item.number(-kMostSites, kMostSites));
    if (std::ranges::min(model.flux) == std::ranges::max(model.flux))
      model.flux.resize(model.flux.front() != 0 ? 1 : 0);
  }
  for (const TypeKey& coupling : type.couplings)
    model.own.emplace(coupling.key, read_coupling(section, coupling));
}

std::string types_that(const std::function<bool(const ModelType&)>& qualifies) {
  std::string names;
  for (const ModelType& type : model_types()) {
    if (qualifies(type))
      names += fmt::format("{}{}", names.empty() ? "model.type: " : " or ", type.name);
  }
  return names;
}

void require_two_flavors(const Value& value, const Config& config) {
  if (config.couplings.flavors != 2)
    value.fail(fmt::format("needs two flavours, and the model has {}", config.couplings.flavors));
}

void require_taken(const Value& value, std::string_view key, const Config& config) {
  if (!config.couplings.type->takes(key))
    value.fail("needs " + types_that([&](const ModelType& type) { return type.takes(key); }));
}

}  // namespace dqmc
