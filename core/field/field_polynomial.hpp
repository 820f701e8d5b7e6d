// Polynomials in the components of a continuous field, which hold on every slice.
#pragma once

#include <functional>
#include <map>
#include <span>
#include <vector>

namespace dqmc {

struct FieldFactor {
  // In place of a step: the component is one of a second array, on the same slice.
  static constexpr int kOfExtra = 2;

  int component;
  int step = 0;  // in slices: −1, 0 or 1

  friend auto operator<=>(const FieldFactor&, const FieldFactor&) = default;
};

using FieldProduct = std::vector<FieldFactor>;
using FieldPolynomial = std::map<FieldProduct, double>;

// The factors need not be in order.
void add_product(FieldPolynomial& sum, FieldProduct factors, double coefficient);
void add_scaled(FieldPolynomial& sum, double factor, const FieldPolynomial& other);

// Of the sum over all slices, by each component that it has.
std::map<int, FieldPolynomial> derivatives_of(const FieldPolynomial& polynomial);
// The same for the components from 0 on.
std::vector<FieldPolynomial> derivatives_of(const FieldPolynomial& polynomial, int components);

// For a field that is the same on all slices.
double value_at(const FieldPolynomial& polynomial, std::span<const double> field);

}  // namespace dqmc
