#include "core/config/formula_cursor.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <charconv>

#include "core/config/formulas.hpp"

namespace dqmc {
namespace {

constexpr std::string_view kBlanks = " \t\r\n";

}  // namespace

FormulaCursor::FormulaCursor(std::string text) : text_(std::move(text)) {
  if (text_.size() > kLongest)
    throw BadFormula(fmt::format("a formula may have at most {} characters", kLongest));
  const auto foreign = std::ranges::find_if(text_, [](unsigned char c) { return c > 127; });
  if (foreign != text_.end())
    fail("a formula has only ASCII signs, such as - and *", foreign - text_.begin());
  advance(0);
}

std::string FormulaCursor::advance(std::size_t length) {
  std::string passed = text_.substr(place_, length);
  place_ = std::min(text_.find_first_not_of(kBlanks, place_ + length), text_.size());
  return passed;
}

bool FormulaCursor::is_at(std::string_view sign) const {
  return std::string_view(text_).substr(place_).starts_with(sign);
}

bool FormulaCursor::take(std::string_view sign, std::string_view as) {
  if (!is_at(sign)) return false;
  advance(sign.size());
  write(as.empty() ? sign : as);
  return true;
}

void FormulaCursor::require(std::string_view sign, std::string_view as) {
  if (!take(sign, as)) fail(fmt::format("expected '{}'", sign));
}

std::optional<double> FormulaCursor::number() {
  const char* first = text_.c_str() + place_;
  if (std::isdigit(*first) == 0 && *first != '.') return std::nullopt;
  double value = 0;
  const auto [end, error] = std::from_chars(first, text_.c_str() + text_.size(), value);
  if (error != std::errc()) fail("this is no number that fits");
  advance(end - first);
  return value;
}

std::string FormulaCursor::name() {
  std::size_t end = place_;
  while (std::isalnum(text_[end]) != 0 || text_[end] == '_') ++end;
  return advance(end - place_);
}

std::string FormulaCursor::word_before(std::string_view signs) {
  std::string word = advance(std::min(text_.find_first_of(signs, place_), text_.size()) - place_);
  return word.erase(word.find_last_not_of(kBlanks) + 1);
}

void FormulaCursor::write(std::string_view text) {
  written_ += text;
  if (written_.size() > kLongest)
    fail(fmt::format("with its names written out, it passes the limit of {} characters", kLongest));
}

void FormulaCursor::fail(const std::string& cause, std::optional<std::size_t> place) const {
  constexpr std::size_t kShown = 36;
  const std::size_t at = place.value_or(place_);
  const std::size_t first = at - std::min(at, kShown);
  std::string shown = text_.substr(first, at - first + kShown);
  std::ranges::replace_if(shown, [](unsigned char c) { return std::isprint(c) == 0; }, ' ');
  throw BadFormula(fmt::format("{}\n  {}\n  {}^", cause, shown, std::string(at - first, ' ')));
}

}  // namespace dqmc
