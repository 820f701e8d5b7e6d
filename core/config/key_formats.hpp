// The kinds of value that a row of the table of keys can have.
#pragma once

#include <fmt/ranges.h>

#include "core/config/document.hpp"
#include "core/config/keys.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc::key_formats {

// A member of a Config, however deep.
template <class T>
class Member {
 public:
  template <class... Path>
  explicit Member(Path... path)
      : reach_([=](Config& config) -> T& { return (config.*....*path); }) {}

  T& operator()(Config& config) const { return reach_(config); }
  const T& operator()(const Config& config) const { return reach_(const_cast<Config&>(config)); }

 private:
  std::function<T&(Config&)> reach_;
};

template <class... Path>
auto at(Path... path) {
  return Member<std::remove_reference_t<decltype((std::declval<Config&>().*....*path))>>(path...);
}

inline std::string any_of(const std::string& first, const std::string& second) {
  return fmt::format(R"({{"anyOf": [{}, {}]}})", first, second);
}
inline std::string range_of(const char* type, double lowest, double highest) {
  return fmt::format(R"({{"type": "{}", "minimum": {}, "maximum": {}}})", type, lowest, highest);
}
inline std::string one_of(const std::vector<std::string_view>& words) {
  return fmt::format(R"({{"enum": ["{}"]}})", fmt::join(words, R"(", ")"));
}
inline std::string or_auto(const std::string& schema) { return any_of(schema, one_of({"auto"})); }
inline std::string or_formula(const std::string& schema) {
  return any_of(schema, R"({"type": "string"})");
}
// Of JSON, such as "array object".
inline std::string typed(std::string_view types) {
  return fmt::format(R"({{"type": ["{}"]}})", fmt::join(split(types, " "), R"(", ")"));
}
// YAML 1.1 takes 1e-10 for text.
inline std::string number_between(double lowest, double highest) {
  return any_of(range_of("number", lowest, highest),
                R"({"type": "string", "pattern": "^[-+]?[0-9.]+[eE][-+]?[0-9]+$"})");
}

template <class T, class Read, class Text>
KeyFormat plain(const Member<T>& member, std::string schema, const Read& read, const Text& text) {
  return {std::move(schema),
          [=](const Value& value, Config& config) { member(config) = static_cast<T>(read(value)); },
          [=](const Config& config) { return text(member(config)); }};
}

// An empty optional is `auto`.
template <class T, class Read, class Text>
KeyFormat plain(const Member<std::optional<T>>& member, const std::string& schema, const Read& read,
                const Text& text) {
  return {or_auto(schema),
          [=](const Value& value, Config& config) {
            if (!value.is("auto")) member(config) = static_cast<T>(read(value));
          },
          [=](const Config& config) {
            const std::optional<T>& held = member(config);
            return held ? text(*held) : "auto";
          }};
}

constexpr auto kPrinted = [](auto value) { return yaml_text::text(value); };

template <class T>
KeyFormat number(const Member<T>& member, double lowest, double highest) {
  return plain(
      member, number_between(lowest, highest),
      [=](const Value& value) { return value.number(lowest, highest); }, kPrinted);
}

template <class T>
KeyFormat integer(const Member<T>& member, std::int64_t lowest, std::int64_t highest) {
  const auto read = [=](const Value& value) -> std::int64_t {
    if constexpr (std::is_integral_v<T>) return value.wide_integer(lowest, highest);
    return value.integer_or_auto(static_cast<int>(lowest), static_cast<int>(highest)).value_or(0);
  };
  return plain(member,
               range_of("integer", static_cast<double>(lowest), static_cast<double>(highest)), read,
               kPrinted);
}

template <class T>
KeyFormat flag(const Member<T>& member) {
  return plain(
      member, typed("boolean"), [](const Value& value) { return value.boolean(); }, kPrinted);
}

// The words are in the order of the values of an enum, or of false and true.
template <class T>
KeyFormat word(const Member<T>& member, const std::vector<std::string_view>& words) {
  constexpr int kAuto = requires(T value) { value.has_value(); } ? 1 : 0;
  std::vector<std::string_view> allowed(kAuto, "auto");
  allowed.insert(allowed.end(), words.begin(), words.end());
  return plain(
      member, one_of(words),
      [=](const Value& value) { return value.choice_among(allowed) - kAuto; },
      [=](auto value) { return std::string(words.at(static_cast<int>(value))); });
}

inline KeyFormat duration(const Member<std::optional<double>>& member) {
  return plain(
      member, typed("string"), [](const Value& value) { return value.duration_seconds(); },
      [](double seconds) { return yaml_text::text(seconds) + "s"; });
}

inline KeyFormat file(const Member<std::string>& member) {
  return plain(
      member, typed("string"), [](const Value& value) { return value.text(); }, yaml_text::quoted);
}

// `auto` then leaves the default.
inline KeyFormat with_auto(const KeyFormat& format) {
  return {or_auto(format.schema),
          [read = format.read](const Value& value, Config& config) {
            if (!value.is("auto")) read(value, config);
          },
          format.text};
}

inline KeyFormat with_formulas(KeyFormat format) {
  format.schema = or_formula(format.schema);
  return format;
}

// For a key whose section's code reads it.
inline KeyFormat by_section(std::string schema, decltype(KeyFormat::text) text = {}) {
  return {std::move(schema), {}, std::move(text)};
}

}  // namespace dqmc::key_formats
