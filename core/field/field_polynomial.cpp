#include "core/field/field_polynomial.hpp"

#include <algorithm>
#include <cmath>

namespace dqmc {

void add_product(FieldPolynomial& sum, FieldProduct factors, double coefficient) {
  constexpr double kLeftByRounding = 1e-13;
  std::ranges::sort(factors);
  const auto place = sum.try_emplace(std::move(factors)).first;
  place->second += coefficient;
  if (std::abs(place->second) <= kLeftByRounding * std::abs(coefficient)) sum.erase(place);
}

void add_scaled(FieldPolynomial& sum, double factor, const FieldPolynomial& other) {
  for (const auto& [factors, coefficient] : other) add_product(sum, factors, factor * coefficient);
}

std::map<int, FieldPolynomial> derivatives_of(const FieldPolynomial& polynomial) {
  std::map<int, FieldPolynomial> all;
  for (const auto& [factors, coefficient] : polynomial) {
    for (std::ptrdiff_t k = 0; k < std::ssize(factors); ++k) {
      FieldProduct rest = factors;
      rest.erase(rest.begin() + k);
      for (FieldFactor& other : rest) other.step -= factors[k].step;
      add_product(all[factors[k].component], std::move(rest), coefficient);
    }
  }
  return all;
}

std::vector<FieldPolynomial> derivatives_of(const FieldPolynomial& polynomial, int components) {
  std::vector<FieldPolynomial> all(components);
  for (auto& [component, own] : derivatives_of(polynomial)) {
    if (component < components) all[component] = std::move(own);
  }
  return all;
}

double value_at(const FieldPolynomial& polynomial, std::span<const double> field) {
  double sum = 0;
  for (const auto& [factors, coefficient] : polynomial) {
    double product = coefficient;
    for (const FieldFactor factor : factors) product *= field[factor.component];
    sum += product;
  }
  return sum;
}

}  // namespace dqmc
