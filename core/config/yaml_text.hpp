// Values as a config has them.
#pragma once

#include <fmt/ranges.h>

#include <algorithm>
#include <string>
#include <string_view>
#include <vector>

#include "core/base/scalar.hpp"
#include "core/lattice/lattice.hpp"

namespace dqmc {
namespace yaml_text {

template <class Range>
std::string list(const Range& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

template <class Range, class Format>
std::string list(const Range& items, const Format& format) {
  std::vector<std::string> words(items.size());
  std::ranges::transform(items, words.begin(), format);
  return list(words);
}

template <class Number>
std::string text(Number value) {
  return fmt::format("{}", value);
}

inline std::string text(Complex value) {
  return value.im == 0 ? text(value.re) : list(std::array{value.re, value.im});
}

// In the order of SpinMatrix, after the identity.
constexpr std::array<std::string_view, 5> kSpinNames{"x", "y", "z", "up", "down"};
inline std::string_view name_of(SpinMatrix spin) {
  return kSpinNames.at(static_cast<int>(spin) - 1);
}

std::string quoted(const std::string& value);
std::string cells(const Lattice& lattice, const std::vector<int>& numbers);

}  // namespace yaml_text

}  // namespace dqmc
