#include "core/config/study.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>
#include <regex>

#include "core/base/error.hpp"
#include "core/base/json_text.hpp"
#include "core/config/formulas.hpp"
#include "core/config/outline.hpp"
#include "core/config/round_values.hpp"
#include "core/config/tempering.hpp"

namespace dqmc {
namespace {

constexpr Index kMostPoints = 10000;

// FNV-1a. File names and seeds depend on it, so it can never change.
std::uint64_t stable_hash(const std::string& text) {
  std::uint64_t hash = 0xcbf29ce484222325;
  for (const unsigned char byte : text) hash = (hash ^ byte) * 0x100000001b3;
  return hash;
}

// From the values as the program writes them, so that 4 and 4.0, or 8 and [8, 8], are one point.
std::string identity_of(const Config& config, const std::set<std::string>& keys) {
  // What settings_of() leaves out at these values.
  static const std::map<std::string, std::string> kUnset{{"model.V", "0"},
                                                         {"model.h", "0"},
                                                         {"model.flavors", "2"},
                                                         {"model.potential", "0"},
                                                         {"model.fields", "none"},
                                                         {"model.interactions", "none"},
                                                         {"model.phonons", "none"},
                                                         {"model.terms", "none"},
                                                         {"model.flux", "0"},
                                                         {"model.disorder.t", "0"},
                                                         {"model.disorder.U", "0"},
                                                         {"time.dtau", "auto"},
                                                         {"sampler.symmetry", "true"},
                                                         {"sampler.squares", "auto"},
                                                         {"sampler.decouple_exchange", "auto"},
                                                         {"sampler.decouple_products", "auto"},
                                                         {"sampler.decouple_U", "auto"},
                                                         {"sampler.decouple_V", "auto"}};
  Settings settings = settings_of(config);
  settings.emplace_back(
      "time.temperature",
      fmt::format("{:.12g}", config.time.is_thermal() ? 1 / config.time.beta() : 0));
  for (const auto& [name, value] : config.parameters)
    settings.emplace_back("parameters." + name, fmt::format("{}", value));
  std::vector<std::string> parts;
  for (const std::string& key : keys) {
    const auto found = std::ranges::find(settings, key, &Settings::value_type::first);
    if (resumable_keys().contains(key)) continue;
    const std::string name = key.substr(key.find('.') + 1);
    if (found != settings.end()) parts.push_back(name + "=" + found->second);
    if (found == settings.end() && kUnset.contains(key))
      parts.push_back(name + "=" + kUnset.at(key));
  }
  return fmt::format("{}", fmt::join(parts, "_"));
}

std::string file_name(const std::string& identity) {
  constexpr std::size_t kLongest = 120;
  static const std::regex kPlain(R"([\w.=+,-]+)");
  static const std::regex kBetweenNumbers(R"((\d), (?=\d))");
  std::string name = std::regex_replace(identity.substr(0, kLongest), kBetweenNumbers, "$1x");
  std::erase_if(name, [](char letter) { return letter == '[' || letter == ']' || letter == ' '; });
  if (identity.size() <= kLongest && std::regex_match(name, kPlain)) return name + ".h5";
  return fmt::format("point_{:016x}.h5", stable_hash(identity));
}

// Points of one scan differ in the values of these keys, and agree in their formulas.
Json scan_formulas(const Value& typed, const Parameters& parameters,
                   const std::set<std::string>& scanned) {
  const auto is_scanned = [&](const std::string& name) {
    return scanned.contains("parameters." + name);
  };
  const auto reaches = [&](const Value& entry) {
    return std::ranges::any_of(parameters.used_in(entry), is_scanned);
  };
  Json formulas = Json::object();
  const auto add_formula = [&](const std::string& key, const Value& entry) {
    formulas[key] = entry.json();
    for (const std::string& name : parameters.used_in(entry)) {
      if (!is_scanned(name))
        formulas["parameters." + name] = typed.at("parameters").at(name).json();
    }
  };
  for (const std::string section : {"lattice", "bosons", "model", "time"}) {
    for (const Value& entry : typed.or_empty(section).entries()) {
      const std::string key = section + "." + entry.name();
      if (reaches(entry)) add_formula(key, entry);
      // A term of the model may name an operator that a scanned parameter reaches.
      entry.for_words([&](const std::string& word) {
        const Value* named = typed.or_empty("operators").find(word);
        if (section != "model" || named == nullptr || !reaches(*named)) return;
        add_formula(key, entry);
        add_formula("model.operators." + word, *named);
      });
    }
  }
  return formulas;
}

// Operators and regions as they are typed, where the scan may change what they come to.
Json typed_definitions(const Value& typed, const Parameters& parameters,
                       const std::set<std::string>& scanned, const MeasureOptions& measure) {
  Json definitions = Json::object();
  if (std::ranges::none_of(scanned, [](const std::string& key) {
        return key.starts_with("lattice.") || key.starts_with("parameters.");
      }))
    return definitions;
  const auto text_of = [&](const Value& entry) {
    std::string text = entry.json();
    for (const std::string& name : parameters.used_in(entry)) {
      if (!scanned.contains("parameters." + name))
        text += fmt::format(", {} = {}", name, typed.at("parameters").at(name).json());
    }
    return text;
  };
  const Value& section = typed.or_empty("measure");
  for (const Value& region : section.or_empty("regions").entries())
    definitions["measure.regions." + region.name()] = text_of(region);
  const auto text_of_parts = [&](const OperatorDefinition& definition) {
    std::string text;
    for (const std::string& name : definition.uses)
      text += fmt::format("; {} = {}", name, text_of(typed.at("operators").at(name)));
    return text;
  };
  for (const auto& [name, total] : measure.totals)
    definitions["measure.totals." + name] =
        text_of(section.at("totals").at(name)) + text_of_parts(total.op);
  auto operators = measure.operators;
  operators.insert(measure.means.begin(), measure.means.end());
  for (const auto& [name, definition] : operators) {
    if (const Value* named = typed.or_empty("operators").find(name)) {
      definitions["operators." + name] = text_of(*named) + text_of_parts(definition);
    } else if (name.starts_with("operator")) {
      // One without a name is numbered by its place in these lists.
      std::string lists;
      for (const char* key : {"operators", "correlators", "site_resolved", "unwrapped", "vertex"})
        lists += text_of(section.or_empty(key)) + " ";
      if (const Value* means = section.find("means")) lists += text_of(*means);
      if (!scanned.contains("measure.operators"))
        definitions["operators." + name] = lists + text_of_parts(definition);
    }
  }
  return definitions;
}

void check_key(const Value& list, const std::vector<std::string>& overrides) {
  const std::string& key = list.name();
  if (std::ranges::count(key, '.') !=
          (key.starts_with("model.disorder.") || key.starts_with("bosons.") ? 2 : 1) ||
      key.starts_with("scan.") || key.starts_with("output.")) {
    list.fail("expected a key such as model.U, with a list of values");
  }
  if (key == "model.disorder") list.fail("scan model.disorder.W or model.disorder.seed");
  if (list.items().empty()) list.fail("has no values");
  if (std::ranges::any_of(overrides,
                          [&](const std::string& own) { return own.starts_with(key + "="); })) {
    list.fail("is scanned, so --set cannot fix it; set scan instead");
  }
}

}  // namespace

Study::Study(std::filesystem::path file, const std::vector<std::string>& overrides,
             const std::string& output, std::optional<Index> only)
    : file_(std::move(file)),
      output_(output),
      root_(Value::parse(read_config_text(file_), file_.string(), overrides)),
      only_(only) {
  const Value& scan = root_.or_empty("scan");
  read_groups(scan, overrides);
  if (only && (*only < 0 || *only >= points_ / replicas_)) {
    throw InputError(fmt::format("--point {}: the points of {} are 0 to {}{}", *only,
                                 file_.string(), points_ / replicas_ - 1,
                                 replicas_ > 1 ? ", since tempered runs count as one" : ""));
  }
  if (!is_scan()) return;
  if (output_.empty()) {
    const Value* given = root_.find("output");
    output_ = given != nullptr ? std::filesystem::path(given->text()) : file_.stem();
  }
  if (output_.extension() == ".h5") output_.replace_extension();

  scan_ = scan.is_empty() ? root_.at("tempering") : scan;
  root_.replace(Value(), "scan");
  std::vector<Group> typed = groups_;
  bool is_changed = false;
  for (Group& group : groups_) {
    for (Value& list : group) {
      const std::string before = list.json();
      list = with_round_values(std::move(list));
      is_changed = is_changed || list.json() != before;
    }
  }
  if (is_changed && std::filesystem::exists(output_)) unrounded_groups_ = std::move(typed);
}

void Study::read_groups(const Value& scan, const std::vector<std::string>& overrides) {
  if (scan.is_list()) {
    for (const Value& group : scan.items()) {
      if (group.entries().empty()) group.fail("a group needs a key");
      groups_.push_back(group.entries());
    }
  } else {
    for (const Value& list : scan.entries()) groups_.push_back({list});
  }
  read_tempering(root_.or_empty("tempering"));
  std::set<std::string> keys;
  for (const Group& group : groups_) {
    for (const Value& list : group) {
      check_key(list, overrides);
      if (!keys.insert(list.name()).second) list.fail("is scanned twice");
      if (list.items().size() == group.front().items().size()) continue;
      list.fail(
          fmt::format("has {} values and {} has {}, but the keys of one group advance together",
                      list.items().size(), group.front().name(), group.front().items().size()));
    }
    points_ *= std::ssize(group.front().items());
    if (points_ > kMostPoints)
      scan.fail(fmt::format("has more points than the limit of {}", kMostPoints));
  }
}

// Its keys are one more group, the last.
void Study::read_tempering(const Value& tempering) {
  if (tempering.entries().empty()) return;
  for (const Value& list : tempering.entries()) check_tempered_key(list);
  replicas_ = std::ssize(groups_.emplace_back(tempering.entries()).front().items());
}

std::vector<Index> Study::places(Index number) const {
  std::vector<Index> result;
  Index stride = points_;
  for (const Group& group : groups_) {
    const Index length = std::ssize(group.front().items());
    stride /= length;
    result.push_back(number / stride % length);
  }
  return result;
}

Config Study::point(Index number, const Config* like) const {
  if (!is_scan()) {
    Config config = read_config(root_, file_);
    if (!output_.empty()) config.output = output_;
    return config;
  }
  Config config = point_in(groups_, number, like);
  if (unrounded_groups_.empty() || std::filesystem::exists(config.output)) return config;
  // A file that has the value with its rounding goes on as that.
  Config unrounded = point_in(unrounded_groups_, number, like);
  return std::filesystem::exists(unrounded.output) ? unrounded : config;
}

Config Study::point_in(const std::vector<Group>& groups, Index number, const Config* like) const {
  Value root = root_;
  std::vector<const Value*> lists;
  std::set<std::string> keys;
  const std::vector<Index> place = places(number);
  for (std::size_t group = 0; group < groups.size(); ++group) {
    for (const Value& list : groups[group]) {
      root.replace(list.items()[place[group]], list.name());
      keys.insert(list.name());
      lists.push_back(&list);
    }
  }
  Config config = like != nullptr ? read_outline(root, *like) : read_config(root, file_);
  const auto formulas = std::make_shared<const Parameters>(root.or_empty("parameters"));
  Json typed = scan_formulas(root, *formulas, keys);
  typed.update(typed_definitions(root, *formulas, keys, config.measure));
  config.scan_formulas = typed.empty() ? "" : json_text(typed);
  root = with_formulas(std::move(root), formulas);
  root.allow_formulas("parameters", formulas);
  std::vector<std::string> parameters;
  for (const Value* list : lists) {
    const std::vector<std::string> path = split(list->name(), ".");
    if (path.front() == "parameters" &&
        std::ranges::count(config.unused_parameters, path.back()) > 0)
      list->fail("no formula uses this parameter");
    const Value* value = &root;
    for (const std::string& name : path) value = &value->at(name);
    parameters.push_back(fmt::format("\"{}\":{}", list->name(), value->json()));
  }
  if (replicas_ > 1 && like == nullptr)
    config.join_ladder({static_cast<int>(number % replicas_), static_cast<int>(replicas_)});
  const std::string identity = identity_of(config, keys);
  config.output = output_ / file_name(identity);
  config.run.seed =
      static_cast<std::int64_t>(stable_hash(fmt::format("{} {}", config.run.seed, identity)) >> 1U);
  config.scan_point = fmt::format("{{{}}}", fmt::join(parameters, ","));
  return config;
}

std::vector<Index> Study::chosen() const {
  std::vector<Index> numbers(only_ ? replicas_ : points_);
  std::iota(numbers.begin(), numbers.end(), only_.value_or(0) * replicas_);
  return numbers;
}

}  // namespace dqmc
