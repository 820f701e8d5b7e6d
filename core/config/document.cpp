#include "core/config/document.hpp"

#include <fmt/ranges.h>
#include <yaml-cpp/eventhandler.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cerrno>
#include <cstring>
#include <fstream>
#include <set>
#include <sstream>

#include "core/base/error.hpp"
#include "core/config/paths.hpp"
#include "core/config/words.hpp"

namespace dqmc {
namespace {

struct IgnoreEvents final : YAML::EventHandler {
  using Mark = const YAML::Mark&;
  using Text = const std::string&;
  void OnDocumentStart(Mark) override {}
  void OnDocumentEnd() override {}
  void OnNull(Mark, YAML::anchor_t) override {}
  void OnAlias(Mark, YAML::anchor_t) override {}
  void OnScalar(Mark, Text, YAML::anchor_t, Text) override {}
  void OnSequenceStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnSequenceEnd() override {}
  void OnMapStart(Mark, Text, YAML::anchor_t, YAML::EmitterStyle::value) override {}
  void OnMapEnd() override {}
};

// After a stray comma yaml-cpp finds empty documents without end, and LoadAll() fills the memory.
bool has_endless_documents(const std::string& text) {
  constexpr int kMostDocuments = 100;
  std::istringstream stream(text);
  YAML::Parser parser(stream);
  IgnoreEvents events;
  int count = 0;
  while (count < kMostDocuments && parser.HandleNextDocument(events)) ++count;
  return count == kMostDocuments;
}

constexpr const char* kQuoteHint = R"(put a formula with ? and : in quotes, as in "a ? b : c")";

// To YAML, the colon of a ? b : c ends a key.
bool has_unquoted_choice(const std::string& text) {
  for (const std::string& line : split(text, "\n")) {
    const std::string before = line.substr(0, line.find_first_of("?#"));
    const auto is_open = [&](char quote) { return std::ranges::count(before, quote) % 2 != 0; };
    if (line[before.size()] == '?' && !is_open('"') && !is_open('\'')) return true;
  }
  return false;
}

}  // namespace

// Aliases can make a short text stand for a huge tree.
struct Value::Budget {
  std::size_t bytes;
  bool with_lines;
};

std::string read_text(const std::filesystem::path& file, std::size_t limit) {
  std::ifstream stream(file, std::ios::binary);
  std::string text(limit + 1, '\0');
  stream.read(text.data(), static_cast<std::streamsize>(text.size()));
  if (!stream.is_open() || stream.bad()) {
    throw InputError(fmt::format("{}: cannot be read: {}", file.string(), std::strerror(errno)));
  }
  text.resize(stream.gcount());
  if (text.size() > limit) {
    throw InputError(
        fmt::format("{}: is larger than the limit of {} KiB", file.string(), limit >> 10U));
  }
  // Some spreadsheets end their lines with CR alone.
  if (text.find('\n') == std::string::npos) std::ranges::replace(text, '\r', '\n');
  return text;
}

Value Value::word(std::string text, std::shared_ptr<const std::string> source, int line,
                  std::string key) {
  Value value;
  value.kind_ = Kind::kScalar;
  value.text_ = std::move(text);
  value.source_ = std::move(source);
  value.line_ = line;
  value.key_ = std::move(key);
  return value;
}

Value Value::parse(const std::string& text, const std::string& source,
                   const std::vector<std::string>& overrides) {
  Value root;
  root.source_ = std::make_shared<const std::string>(source);
  root.load(text, true);
  if (!root.is_map()) root.fail("expected the sections lattice, model and time");
  for (const std::string& assignment : overrides) root.override_with(assignment);
  return root;
}

void Value::load(const std::string& text, bool with_lines) {
  constexpr std::size_t kAliasAllowance = 100000;
  try {
    if (has_endless_documents(text)) fail("not valid YAML: a ',' stands outside any list or map");
    std::vector<YAML::Node> documents = YAML::LoadAll(text);
    std::erase_if(documents, [](const YAML::Node& node) { return node.IsNull(); });
    if (documents.size() > 1) fail("holds several YAML documents; remove the '---' between them");
    Budget budget{2 * text.size() + kAliasAllowance, with_lines};
    if (with_lines) line_ = 1;
    if (!documents.empty()) fill(documents.front(), budget, 0);
  } catch (const YAML::Exception& error) {
    if (with_lines) line_ = error.mark.line + 1;
    std::string hint;
    if (has_unquoted_choice(text)) hint = fmt::format(" ({})", kQuoteHint);
    if (text.find("\u00A0") != std::string::npos) hint = " (the file has a no-break space)";
    if (text.find("\n\t") != std::string::npos) hint = " (indent with spaces, not tabs)";
    fail(fmt::format("not valid YAML: {}{}", error.msg, hint));
  }
}

Value Value::child(const std::string& name) const {
  Value value;
  value.source_ = source_;
  value.line_ = line_;
  value.name_ = name;
  value.key_ = key_.empty() || name.empty() ? key_ + name : key_ + "." + name;
  return value;
}

void Value::fill(const YAML::Node& node, Budget& budget, int depth) {
  constexpr int kDeepest = 8;
  if (depth > kDeepest) fail(fmt::format("is nested more than {} deep", kDeepest));
  const std::size_t cost = 1 + name_.size() + (node.IsScalar() ? node.Scalar().size() : 0);
  if (cost > budget.bytes) fail("aliases expand to too much text");
  budget.bytes -= cost;

  if (node.IsScalar()) {
    kind_ = Kind::kScalar;
    text_ = name_ == "file" || key_ == "output" ? with_home(node.Scalar()) : node.Scalar();
  } else if (node.IsSequence() || node.IsMap()) {
    constexpr std::size_t kLongestKey = 64;
    kind_ = node.IsMap() ? Kind::kMap : Kind::kList;
    std::set<std::string> names;
    for (const auto& entry : node) {
      const YAML::Node first = is_map() ? entry.first : static_cast<const YAML::Node&>(entry);
      Value value = child(is_map() ? first.Scalar().substr(0, kLongestKey) : "");
      if (budget.with_lines) value.line_ = first.Mark().line + 1;
      if (is_map() && first.Scalar().find('?') != std::string::npos) fail(kQuoteHint);
      if (value.name_ == "<<")
        value.fail("YAML's merge key is not read; write the keys out, or vary a config with --set");
      if (is_map() && !names.insert(value.name_).second) value.fail("is given twice");
      value.fill(is_map() ? entry.second : first, budget, depth + 1);
      children_.push_back(std::move(value));
    }
  }
}

Value& Value::reach(const std::string& key, const Value& origin) {
  const std::vector<std::string> path = split(key, ".");
  if (path.empty()) origin.fail("expected section.key");
  Value* target = this;
  for (const std::string& name : path) {
    Value fresh = target->child(name);
    fresh.source_ = origin.source_;
    fresh.line_ = origin.line_;
    if (target->kind_ == Kind::kEmpty) target->kind_ = Kind::kMap;
    if (!target->is_map()) fresh.fail(fmt::format("{} has no keys of its own", target->key_));
    auto found = std::ranges::find(target->children_, name, &Value::name_);
    if (found == target->children_.end()) {
      found = target->children_.insert(found, fresh);
    } else if (&name == &path.back()) {
      *found = fresh;
    }
    target = &*found;
  }
  return *target;
}

void Value::override_with(const std::string& assignment) {
  const Value origin = word("", std::make_shared<const std::string>("--set " + assignment), 0, "");
  const std::size_t equals = assignment.find('=');
  if (equals == std::string::npos || equals == 0) origin.fail("expected section.key=VALUE");
  reach(assignment.substr(0, equals), origin).load(assignment.substr(equals + 1), false);
}

void Value::rekey(const std::string& key) {
  key_ = key;
  for (Value& value : children_) value.rekey(child(value.name_).key_);
}

void Value::replace(const Value& value, const std::string& key) {
  Value& target = reach(key, value);
  target.kind_ = value.kind_;
  target.text_ = value.text_;
  target.children_ = value.children_;
  target.rekey(key);
}

void Value::fail(std::string_view cause) const {
  throw InputError(fmt::format("{}{}: {}{}", *source_, line_ > 0 ? fmt::format(":{}", line_) : "",
                               key_.empty() ? "" : key_ + ": ", cause));
}

void Value::fail_at(const std::string& key, std::string_view cause) const {
  const std::size_t dot = key.find('.');
  const Value* within = find(key.substr(0, dot));
  if (within == nullptr) child(key).fail(cause);
  if (dot == std::string::npos) within->fail(cause);
  within->fail_at(key.substr(dot + 1), cause);
}

void Value::allow_formulas(const std::string& key,
                           const std::shared_ptr<const Parameters>& parameters) {
  const std::size_t dot = key.find('.');
  if (key.empty()) parameters_ = parameters;
  for (Value& value : children_) {
    if (key.empty() || value.name_ == key.substr(0, dot))
      value.allow_formulas(dot == std::string::npos ? "" : key.substr(dot + 1), parameters);
  }
}

void Value::allow_slips() {
  allows_slips_ = true;
  for (Value& value : children_) value.allow_slips();
}

void Value::change_words(const std::function<std::string(const std::string&)>& change) {
  if (kind_ == Kind::kScalar) text_ = change(text_);
  for (Value& value : children_) value.change_words(change);
}

void Value::for_words(const std::function<void(const std::string&)>& visit) const {
  if (kind_ == Kind::kScalar) visit(text_);
  for (const Value& value : children_) value.for_words(visit);
}

std::string Value::described() const {
  if (kind_ == Kind::kScalar) return fmt::format("'{:.60}'", text_);
  if (kind_ == Kind::kEmpty) return "nothing";
  return is_list() ? "a list" : "a map";
}

void Value::allow_keys(const std::vector<std::string_view>& keys) const {
  if (!is_map() && kind_ != Kind::kEmpty) {
    fail(fmt::format("expected the keys {}, found {}", fmt::join(keys, ", "), described()));
  }
  for (const Value& value : children_) {
    if (std::ranges::find(keys, value.name_) != keys.end()) continue;
    if (parse_number(value.name_))
      value.fail("unknown key; write decimals with a point, not a comma");
    if (value.name_.find(':') != std::string::npos)
      value.fail("unknown key; put a space after ':'");
    value.fail(fmt::format("unknown key{} The keys here are {}.", suggestion(value.name_, keys),
                           fmt::join(keys, ", ")));
  }
}

const Value* Value::find(std::string_view key) const {
  const auto found = std::ranges::find(children_, key, &Value::name_);
  return found == children_.end() ? nullptr : &*found;
}

const Value& Value::at(std::string_view key) const {
  const Value* value = find(key);
  if (value == nullptr) child(std::string(key)).fail("is required but missing");
  return *value;
}

const Value& Value::or_empty(std::string_view key) const {
  static const Value kNothing;
  const Value* value = find(key);
  return value != nullptr ? *value : kNothing;
}

const std::vector<Value>& Value::entries() const {
  if (!is_map() && !is_empty()) fail("expected keys with values, found " + described());
  return children_;
}

const std::vector<Value>& Value::items() const {
  if (!is_list()) fail("expected a list, found " + described());
  return children_;
}

}  // namespace dqmc
