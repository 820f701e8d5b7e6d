#include "core/config/round_values.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/config/formulas.hpp"
#include "core/config/words.hpp"

namespace dqmc {
namespace {

double with_digits(double value, int digits) {
  return parse_number(fmt::format("{:.{}g}", value, digits)).value_or(value);
}

// The rounding of a range's values is a share of the largest, which is `scale`.
double round_value(double value, double scale) {
  constexpr double kRounding = 1e-12;
  constexpr int kMostTypedDigits = 13;
  constexpr int kRoundDigits = 8;
  constexpr int kLargestDenominator = 100;
  if (value == with_digits(value, kMostTypedDigits) || value == std::round(value)) return value;
  if (std::abs(value) < kRounding * scale) return 0;
  const auto is_close = [&](double other) {
    return std::abs(other - value) <= kRounding * std::min(scale, 100 * std::abs(value));
  };
  if (const double decimal = with_digits(value, kRoundDigits); is_close(decimal)) return decimal;
  for (int denominator = 1; denominator <= kLargestDenominator; ++denominator) {
    for (const double unit : {1.0, kPi}) {
      const double fraction = std::round(value / unit * denominator) * unit / denominator;
      if (is_close(fraction)) return fraction;
    }
  }
  return value;
}

}  // namespace

Value with_round_values(Value list) {
  const Parameters none{Value()};
  // The name e may be a parameter.
  const auto value_of = [&](const std::string& word) {
    const std::optional<double> number = parse_number(word);
    return number || word.find('e') != std::string::npos ? number : none.try_to_evaluate(word);
  };
  double scale = 0;
  list.for_words([&](const std::string& word) {
    scale = std::max(scale, std::abs(value_of(word).value_or(0)));
  });
  list.change_words([&](const std::string& word) {
    const double value = value_of(word).value_or(0);
    const double round = round_value(value, scale);
    return round == value ? word : fmt::format("{}", round);
  });
  return list;
}

}  // namespace dqmc
