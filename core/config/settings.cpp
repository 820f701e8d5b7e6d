// A config back as text, and the comparison of two.
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "core/config/config.hpp"
#include "core/config/keys.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {

std::string yaml_text::quoted(const std::string& value) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << value;
  return emitter.c_str();
}

std::string yaml_text::cells(const Lattice& lattice, const std::vector<int>& numbers) {
  return list(numbers, [&](int cell) {
    if (!lattice.crystal) return text(cell);
    const Offset place = lattice.crystal->grid.coordinates(cell);
    return list(std::span(place).first(lattice.crystal->dimensions()));
  });
}

namespace {

using yaml_text::list;
using yaml_text::text;

// Those that add nothing are left out, as in the files from before they existed.
Settings term_settings(const Config& config) {
  const ModelOptions& model = config.couplings;
  const auto cells = [&](const ModelTerm& own) {
    return own.cells ? ", cells: " + yaml_text::cells(config.lattice, *own.cells) : "";
  };
  const auto field = [&](const ModelTerm& own) {
    return fmt::format("{{operator: {}, strength: {}{}}}", own.op.text, own.strength, cells(own));
  };
  const auto square = [&](const ModelTerm& own) {
    return fmt::format("{{square: {}, shift: {}, strength: {}{}}}", own.op.text, own.shift,
                       own.strength, cells(own));
  };
  const auto formula = [&](const ModelTerm& own) {
    return own.cells ? fmt::format("{{term: {}{}}}", own.op.text, cells(own)) : own.op.text;
  };
  const auto phonon = [](const ModelTerm& own) {
    return fmt::format("{{operator: {}, shift: {}, omega: {}, g: {}}}", own.op.text, own.shift,
                       own.omega, own.strength);
  };
  Settings settings;
  if (!model.potential.empty()) settings.emplace_back("model.potential", model.potential_text);
  if (model.disorder)
    settings.insert(settings.end(), {{"model.disorder.W", text(model.disorder->width)},
                                     {"model.disorder.seed", text(model.disorder->seed)}});
  if (model.disorder && model.disorder->of_hoppings != 0)
    settings.emplace_back("model.disorder.t", text(model.disorder->of_hoppings));
  if (model.disorder && model.disorder->of_u != 0)
    settings.emplace_back("model.disorder.U", text(model.disorder->of_u));
  if (!model.fields.empty()) settings.emplace_back("model.fields", list(model.fields, field));
  if (!model.interactions.empty())
    settings.emplace_back("model.interactions", list(model.interactions, square));
  if (!model.phonons.empty()) settings.emplace_back("model.phonons", list(model.phonons, phonon));
  if (!model.terms.empty()) settings.emplace_back("model.terms", list(model.terms, formula));
  if (model.long_range) settings.emplace_back("model.long_range", model.long_range->text);
  if (!model.flux.empty())
    settings.emplace_back("model.flux",
                          model.flux.size() == 1 ? text(model.flux[0]) : list(model.flux));
  if (const std::vector<int>& numbers = model.canonical; !numbers.empty())
    settings.emplace_back("model.particles",
                          numbers.size() == 1 ? text(numbers[0]) : list(numbers));
  if (!model.ground_state) return settings;
  const auto& [total, of_flavor, trial, has_hoppings, chosen] = *model.ground_state;
  if (total || !of_flavor.empty())
    settings.emplace_back("model.particles", total ? text(*total) : list(of_flavor));
  std::vector<std::string> entries(has_hoppings ? 1 : 0, "hoppings");
  std::ranges::transform(trial, std::back_inserter(entries), field);
  if (!entries.empty())
    settings.emplace_back("model.trial", fmt::format("[{}]", fmt::join(entries, ", ")));
  return settings;
}

Settings model_settings(const Config& config) {
  const ModelOptions& model = config.couplings;
  Settings settings{{"model.type", std::string(model.type->name)}};
  // A type's own keys come before those of the terms.
  const auto terms = std::ranges::find(model.type->keys, "model.V");
  const auto add_shared = [&](auto first, auto last) {
    for (; first != last; ++first) {
      if (const Key* key = find_key(*first); key != nullptr && key->section() == "model")
        add_setting(*key, config, settings);
    }
  };
  add_shared(model.type->keys.begin(), terms);
  for (const TypeKey& coupling : model.type->couplings) {
    const std::string key(coupling.key);
    settings.emplace_back(
        "model." + key, coupling.is_flag ? text(model.own.at(key) != 0) : text(model.own.at(key)));
  }
  add_shared(terms, model.type->keys.end());
  std::ranges::copy(term_settings(config), std::back_inserter(settings));
  return settings;
}

// What a limit leaves open is left out.
Settings time_settings(TimeGrid time, Limits limits) {
  const auto length = [&](int slices) { return fmt::format("{:.12g}", time.dtau * slices); };
  Settings settings;
  if (time.is_thermal()) {
    settings = {{"time.beta", length(time.ltrot)}};
  } else {
    settings = {{"time.theta", length(time.projection)}, {"time.window", length(time.window())}};
  }
  if (limits.theta) settings.front() = {"time.temperature", "0"};
  if (limits.dtau) return settings;
  settings.emplace_back("time.dtau", text(time.dtau));
  if (time.is_thermal()) settings.emplace_back("time.ltrot", text(time.ltrot));
  return settings;
}

// YAML reads these words as something else than text, unless they are quoted.
std::string key_text(const std::string& name) {
  static const std::set<std::string> kWords{"null", "true", "false", "yes", "no", "on", "off"};
  std::string lower = name;
  std::ranges::transform(name, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return kWords.contains(lower) ? yaml_text::quoted(name) : name;
}

// A key that asks for nothing is left out, as in the files from before it existed.
Settings operator_settings(const MeasureOptions& measure, int dimensions) {
  std::set<std::string> means;
  for (const auto& [name, definition] : measure.means) means.insert(name);
  std::set<std::string> names;
  for (const auto& [name, definition] : measure.operators) names.insert(name);
  const auto pair = [](const auto& own) {
    return list(std::array{own.first, own.second}, yaml_text::quoted);
  };
  Settings settings{{"measure.operators", list(names, yaml_text::quoted)},
                    {"measure.correlators", list(measure.correlators, pair)},
                    {"measure.site_resolved", list(measure.site_resolved, yaml_text::quoted)},
                    {"measure.unwrapped", list(measure.unwrapped, yaml_text::quoted)},
                    {"measure.vertex", list(measure.vertex, yaml_text::quoted)},
                    {"measure.means", list(means, yaml_text::quoted)},
                    {"measure.mutual_information", list(measure.mutual_information, pair)}};
  std::erase_if(settings, [](const auto& own) { return own.second == "[]"; });
  for (const auto& [name, sites] : measure.regions)
    settings.emplace_back("measure.regions." + yaml_text::quoted(name),
                          list(sites, [](int site) { return text(site + 1); }));
  for (const auto& [name, wave] : measure.ratios)
    settings.emplace_back("measure.ratios." + key_text(name),
                          list(std::span(wave).first(dimensions)));
  for (const auto& [name, total] : measure.totals)
    settings.emplace_back("measure.totals." + key_text(name), total.text);
  for (const auto* operators : {&measure.operators, &measure.means}) {
    for (const auto& [name, definition] : *operators)
      settings.emplace_back("operators." + key_text(name), definition.text);
  }
  return settings;
}

std::string value_in(const Settings& settings, const std::string& key) {
  const auto found = std::ranges::find(settings, key, &Settings::value_type::first);
  return found == settings.end() ? "not set" : found->second;
}

}  // namespace

Settings physics_of(const Config& config) {
  Settings settings = lattice_settings(config);
  for (const auto& [name, is_spin, field, mass] : config.couplings.bosons) {
    const std::string path = "bosons." + key_text(name);
    settings.emplace_back(path + ".type", is_spin ? "ising" : "scalar");
    settings.emplace_back(path + (is_spin ? ".field" : ".mass"), text(is_spin ? field : mass));
  }
  std::ranges::copy(model_settings(config), std::back_inserter(settings));
  std::ranges::copy(time_settings(config.time, config.limits), std::back_inserter(settings));
  return settings;
}

Settings settings_of(const Config& config) {
  Settings settings = physics_of(config);
  for (const Key& key : config_keys()) {
    if (key.path == "run.walkers")
      std::ranges::copy(
          operator_settings(config.measure,
                            config.lattice.crystal ? config.lattice.crystal->dimensions() : 0),
          std::back_inserter(settings));
    if (key.change != Change::kPhysics && key.change != Change::kCoupling)
      add_setting(key, config, settings);
  }
  return settings;
}

std::set<std::string> resumable_keys() {
  std::set<std::string> paths;
  for (const Key& key : config_keys()) {
    if (key.change == Change::kFree || key.change == Change::kFreeAndAdvisedUp)
      paths.emplace(key.path);
  }
  return paths;
}

// To YAML 1.1, and so to PyYAML, 1e-10 is text and 1.0e-10 a number.
std::string to_yaml(const Settings& settings) {
  const std::string plain = to_text(settings);
  std::string yaml;
  bool in_quotes = false;
  for (std::size_t k = 0; k < plain.size(); ++k) {
    if (!in_quotes && plain[k] == 'e' && k >= 2 && std::isdigit(plain[k - 1]) != 0 &&
        std::string_view(" [-").find(plain[k - 2]) != std::string_view::npos) {
      yaml += ".0";
    }
    yaml += plain[k];
    if (plain[k] == '"') in_quotes = !in_quotes;
    if (plain[k] == '\\') yaml += plain[++k];
  }
  return yaml;
}

std::string to_text(const Settings& settings) {
  std::string yaml;
  std::vector<std::string> open;
  for (const auto& [key, value] : settings) {
    const std::vector<std::string> path = split(key, ".");
    const auto shared = std::ranges::mismatch(open, path).in2 - path.begin();
    for (Index depth = shared; depth < std::ssize(path); ++depth)
      yaml += fmt::format("{:{}}{}:{}\n", "", 2 * depth, path[depth],
                          depth + 1 == std::ssize(path) ? " " + value : "");
    open = path;
  }
  return yaml;
}

std::vector<std::string> differences(const Settings& wanted, const std::vector<Settings>& allowed,
                                     const std::set<std::string>& ignored_keys) {
  std::set<std::string> keys;
  for (const Settings* settings : {&wanted, &allowed.front()}) {
    for (const auto& setting : *settings) keys.insert(setting.first);
  }
  std::vector<std::string> result;
  for (const std::string& key : keys) {
    const std::string value = value_in(wanted, key);
    const auto agrees = [&](const Settings& settings) { return value_in(settings, key) == value; };
    if (ignored_keys.contains(key) || std::ranges::any_of(allowed, agrees)) continue;
    result.push_back(
        fmt::format("{} ({:.40}, now {:.40})", key, value_in(allowed.front(), key), value));
  }
  return result;
}

}  // namespace dqmc
