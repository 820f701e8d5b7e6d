#include "core/config/keys.hpp"

#include <algorithm>
#include <regex>

#include "core/base/json_text.hpp"
#include "core/config/document.hpp"

namespace dqmc {
namespace {

// Those that only some types take, or null.
Json types_taking(const Key& key) {
  Json names = Json::array();
  for (const ModelType& type : model_types()) {
    if (type.takes(key.path) || std::ranges::count(type.couplings, key.name(), &TypeKey::key) > 0)
      names.push_back(type.name);
  }
  return names.empty() || names.size() == model_types().size() ? Json() : names;
}

Json schema_of(const Key& key) {
  static const std::regex kLink(R"(\[([^\]]*)\]\([^)]*\))");
  Json schema = Json::parse(key.format.schema);
  std::string plain = std::regex_replace(std::string(key.meaning), kLink, "$1");
  std::erase(plain, '\\');
  schema["description"] = plain;
  schema["x-manual"] = {{"default", key.standard}, {"meaning", key.meaning}};
  if (const Json types = types_taking(key); !types.is_null()) schema["x-manual"]["types"] = types;
  return schema;
}

}  // namespace

const Key* find_key(std::string_view path) {
  const auto found = std::ranges::find(config_keys(), path, &Key::path);
  return found == config_keys().end() ? nullptr : &*found;
}

std::vector<std::string_view> key_names_in(std::string_view section) {
  std::vector<std::string_view> names;
  for (const Key& key : config_keys()) {
    if (key.section() == section) names.push_back(key.name());
  }
  return names;
}

void read_plain_keys(const Value& values, std::string_view section, Config& config) {
  for (const Key& key : config_keys()) {
    if (key.section() != section || !key.format.read) continue;
    if (const Value* value = values.find(key.name())) key.format.read(*value, config);
  }
}

void read_keys(const Value& values, std::string_view section, Config& config) {
  values.allow_keys(key_names_in(section));
  read_plain_keys(values, section, config);
}

void add_setting(const Key& key, const Config& config, Settings& settings) {
  if (key.format.text && (!key.is_stored || key.is_stored(key, config)))
    settings.emplace_back(key.path, key.format.text(config));
}

std::string config_schema() {
  Json sections = Json::object();
  for (const Key& key : config_keys()) {
    Json& section = sections[key.section()];
    if (key.section() == key.path) {
      section = schema_of(key);
      continue;
    }
    section["type"] = {"object", "null"};
    section["additionalProperties"] = false;
    section["properties"][key.name()] = schema_of(key);
  }
  for (const ModelType& type : model_types())
    sections["model"]["properties"]["type"]["enum"].push_back(type.name);
  const Json schema{{"$schema", "http://json-schema.org/draft-07/schema#"},
                    {"title", "A config of dqmc"},
                    {"type", "object"},
                    {"required", {"lattice", "model", "time"}},
                    {"additionalProperties", false},
                    {"properties", sections}};
  return schema.dump(2);
}

}  // namespace dqmc
