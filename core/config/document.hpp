// A YAML document as a tree whose values know their key and line, so that any of them can say
// what is wrong with it.
#pragma once

#include <cstdint>
#include <filesystem>
#include <functional>
#include <memory>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "core/lattice/crystal.hpp"

namespace YAML {
class Node;
}

namespace dqmc {

class Parameters;

struct Sampled {
  std::vector<double> values;
  std::string formula;  // with each parameter replaced by its value
};

class Value {
 public:
  // `overrides` are section.key=VALUE.
  static Value parse(const std::string& text, const std::string& source,
                     const std::vector<std::string>& overrides);
  // A word of another file that stands for part of `key`.
  static Value word(std::string text, std::shared_ptr<const std::string> source, int line,
                    std::string key);
  // Puts a copy of the value under section.key.
  void replace(const Value& value, const std::string& key);
  // Lets every number under section.key, or in a whole section, be a formula of these.
  void allow_formulas(const std::string& key, const std::shared_ptr<const Parameters>& parameters);
  // Lets a formula of the position through that has a slip_in_formula().
  void allow_slips();
  // Puts change(text) in the place of each single word.
  void change_words(const std::function<std::string(const std::string&)>& change);

  // Throws InputError: "file:line: key: cause".
  [[noreturn]] void fail(std::string_view cause) const;
  // The same for a key within this value, on the line of as much of it as is there.
  [[noreturn]] void fail_at(const std::string& key, std::string_view cause) const;

  [[nodiscard]] bool is_map() const { return kind_ == Kind::kMap; }
  [[nodiscard]] bool is_list() const { return kind_ == Kind::kList; }
  [[nodiscard]] bool is_empty() const { return kind_ == Kind::kEmpty; }
  // Null where formulas are not allowed.
  [[nodiscard]] const Parameters* parameters() const { return parameters_.get(); }
  // Within its map.
  [[nodiscard]] const std::string& name() const { return name_; }
  // Whether it is this lower-case word, in any case.
  [[nodiscard]] bool is(std::string_view word) const;

  // Checks that this is a map with no keys but these.
  void allow_keys(const std::vector<std::string_view>& keys) const;
  [[nodiscard]] const Value* find(std::string_view key) const;
  [[nodiscard]] const Value& at(std::string_view key) const;
  [[nodiscard]] const Value& or_empty(std::string_view key) const;
  [[nodiscard]] const std::vector<Value>& items() const;
  [[nodiscard]] const std::vector<Value>& entries() const;
  // A formula is given by its value, where formulas are allowed.
  [[nodiscard]] std::string json() const;
  // Calls visit(text) for each single word in it.
  void for_words(const std::function<void(const std::string&)>& visit) const;

  [[nodiscard]] const std::string& text() const;
  // Whether it is meant as a number: it is one, or a formula, and no mere unknown word.
  [[nodiscard]] bool is_numeric() const;
  [[nodiscard]] double number(double lowest, double highest) const;
  [[nodiscard]] std::int64_t wide_integer(std::int64_t lowest, std::int64_t highest) const;
  [[nodiscard]] int integer(int lowest, int highest) const;
  [[nodiscard]] std::optional<int> integer_or_auto(int lowest, int highest) const;
  [[nodiscard]] bool boolean() const;
  [[nodiscard]] double duration_seconds() const;
  // The one of these lower-case words that it is.
  std::string choice(const std::vector<std::string_view>& words) const;  // NOLINT(*-nodiscard)

  // Its place among those.
  [[nodiscard]] int choice_among(std::span<const std::string_view> words) const;

  // As a formula of these variables too, at each of the points.
  [[nodiscard]] Sampled sampled(const std::vector<std::string>& variables,
                                const std::vector<Vector>& points) const;

 private:
  enum class Kind : std::uint8_t { kEmpty, kScalar, kList, kMap };
  struct Budget;

  void override_with(const std::string& assignment);
  // Makes what is missing on the way; the last one starts empty, at the place of `origin`.
  Value& reach(const std::string& key, const Value& origin);
  void rekey(const std::string& key);
  void fill(const YAML::Node& node, Budget& budget, int depth);
  void load(const std::string& text, bool with_lines);
  [[nodiscard]] Value child(const std::string& name) const;
  [[nodiscard]] std::string described() const;
  // `expected` begins the message if it is none.
  [[nodiscard]] double evaluated(const char* expected) const;

  Kind kind_ = Kind::kEmpty;
  std::shared_ptr<const std::string> source_;
  int line_ = 0;  // 0 if the source has no lines
  std::string key_;
  std::string name_;  // within its map
  std::string text_;
  std::vector<Value> children_;
  std::shared_ptr<const Parameters> parameters_;  // null where formulas are not allowed
  bool allows_slips_ = false;
};

// The whole of a text file; InputError if it can't be read or is longer than `limit` bytes.
std::string read_text(const std::filesystem::path& file, std::size_t limit);
inline std::string read_config_text(const std::filesystem::path& file) {
  constexpr std::size_t kLargestConfig = 512U << 10U;
  return read_text(file, kLargestConfig);
}

}  // namespace dqmc
