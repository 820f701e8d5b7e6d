// Value's conversions of a single word.
#include <fmt/ranges.h>

#include <array>
#include <charconv>
#include <cmath>
#include <regex>

#include "core/base/json_text.hpp"
#include "core/config/document.hpp"
#include "core/config/formulas.hpp"
#include "core/config/words.hpp"

namespace dqmc {

bool Value::is(std::string_view word) const {
  return kind_ == Kind::kScalar && lower_case(text_) == word;
}

const std::string& Value::text() const {
  if (kind_ != Kind::kScalar || text_.empty()) fail("expected one value, found " + described());
  return text_;
}

double Value::evaluated(const char* expected) const {
  if (const std::optional<double> value = parse_number(text_)) return *value;
  std::string cause;
  if (text_.find(',') != std::string::npos) {
    cause = "; write decimals with a point, not a comma";
  } else if (parameters_ && kind_ == Kind::kScalar) {
    try {
      return parameters_->evaluate(text_);
    } catch (const BadFormula& error) {
      cause = std::string("; as a formula, ") + error.what();
    }
  }
  fail(fmt::format("expected {}, found {}{}", expected, described(), cause));
}

bool Value::is_numeric() const {
  return kind_ == Kind::kScalar &&
         (parse_number(text_) || (parameters_ && (!is_name(text_) || parameters_->knows(text_))));
}

double Value::number(double lowest, double highest) const {
  const double value = evaluated("a finite number");
  if (value < lowest || value > highest) {
    fail(fmt::format("{:.60}{} is out of range: it must be from {:.10g} to {:.10g}", text_,
                     parse_number(text_) ? "" : fmt::format(" = {:.10g}", value), lowest, highest));
  }
  return value;
}

std::int64_t Value::wide_integer(std::int64_t lowest, std::int64_t highest) const {
  std::int64_t value = 0;
  const char* end = text_.data() + text_.size();
  const auto parsed = std::from_chars(text_.data(), end, value);
  if (parsed.ec != std::errc{} || parsed.ptr != end) {
    // 1e4 and 8.0 are whole numbers too.
    const double real = evaluated("a whole number");
    const double whole = std::round(real);
    const double rounding = parse_number(text_) ? 0 : 1e-12 * std::abs(whole);
    if (std::abs(real - whole) > rounding) fail("expected a whole number, found " + described());
    value = std::abs(whole) < 0x1p53 ? static_cast<std::int64_t>(whole) : lowest - 1;
  }
  if (value < lowest || value > highest) {
    fail(fmt::format("{} is out of range: it must be from {} to {}", text_, lowest, highest));
  }
  return value;
}

int Value::integer(int lowest, int highest) const {
  return static_cast<int>(wide_integer(lowest, highest));
}

std::optional<int> Value::integer_or_auto(int lowest, int highest) const {
  if (is("auto")) return std::nullopt;
  if (!parse_number(text_)) fail("expected a whole number or auto, found " + described());
  return integer(lowest, highest);
}

bool Value::boolean() const {
  if (is("true") || is("yes") || is("on")) return true;
  if (is("false") || is("no") || is("off")) return false;
  fail("expected true or false, found " + described());
}

double Value::duration_seconds() const {
  static const std::regex kWithUnit(R"(([0-9.e+-]{1,24}) ?(s|m|min|h|d))");
  static const std::regex kClock(R"((?:(\d{1,4})-)?(\d{1,6}):([0-5]\d):([0-5]\d))");
  const std::string word = lower_case(text_);
  std::smatch parts;
  const auto part = [&](int k) { return parse_number(parts[k].str()); };
  if (std::regex_match(word, parts, kClock)) {
    double seconds = part(1).value_or(0) * 24;
    for (const int k : {2, 3}) seconds = (seconds + part(k).value_or(0)) * 60;
    return seconds + part(4).value_or(0);
  }
  if (std::regex_match(word, parts, kWithUnit)) {
    constexpr std::array kUnits{1, 60, 3600, 86400};
    const double seconds =
        part(1).value_or(-1) * kUnits.at(std::string_view("smhd").find(*parts[2].first));
    if (seconds >= 0 && std::isfinite(seconds)) return seconds;
  }
  fail("expected a duration such as 30s, 10m, 2h or [D-]HH:MM:SS, found " + described());
}

std::string Value::json() const {
  if (is_empty()) return "null";
  if (is("true") || is("false")) return lower_case(text_);
  if (kind_ == Kind::kScalar) {
    std::optional<double> value = parse_number(text_);
    if (!value && parameters_) value = parameters_->try_to_evaluate(text_);
    return value ? fmt::format("{}", *value) : json_text(text_);
  }
  std::vector<std::string> parts;
  parts.reserve(children_.size());
  for (const Value& value : children_)
    parts.push_back((is_map() ? json_text(value.name_) + ":" : "") + value.json());
  return fmt::format("{}{}{}", is_map() ? '{' : '[', fmt::join(parts, ","), is_map() ? '}' : ']');
}

int Value::choice_among(std::span<const std::string_view> words) const {
  return static_cast<int>(std::ranges::find(words, choice({words.begin(), words.end()})) -
                          words.begin());
}

Sampled Value::sampled(const std::vector<std::string>& variables,
                       const std::vector<Vector>& points) const {
  if (text().find(',') != std::string::npos) fail("write decimals with a point, not a comma");
  try {
    if (const auto slip = slip_in_formula(text_); slip && !allows_slips_) throw BadFormula(*slip);
    return parameters_->sample(text_, variables, points);
  } catch (const BadFormula& error) {
    fail(fmt::format("expected a list or a formula, found {}; as a formula, {}", described(),
                     error.what()));
  }
}

std::string Value::choice(const std::vector<std::string_view>& words) const {
  for (const std::string_view word : words) {
    if (is(word)) return std::string(word);
  }
  fail(fmt::format("{} is not available{} The choices are {}.", described(),
                   suggestion(text_, words), fmt::join(words, ", ")));
}

}  // namespace dqmc
