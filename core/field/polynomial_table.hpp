#pragma once

#include "core/field/field.hpp"
#include "core/field/field_polynomial.hpp"
#include "core/field/polynomial_kernels.hpp"

namespace dqmc {

// Polynomials of one field, in the memory of a device. All of τ must be on this rank.
class PolynomialTable {
 public:
  PolynomialTable(Backend& backend, TimeGrid time, int components,
                  const std::vector<FieldPolynomial>& polynomials);

  [[nodiscard]] Polynomials view() const;
  // Writes [walkers, ltrot, polynomials].
  void evaluate(Index walkers, const double* field, double* out, const double* extra = nullptr,
                int extra_components = 0) const;
  // The first polynomial on each walker's slices, valid until the next call.
  const Buffer<double>& sum_on_slices(Index walkers, const double* field);

 private:
  Backend& backend_;
  FieldShape shape_;
  Buffer<int> begin_;
  Buffer<ProductCode> products_;
  Buffer<int> factors_;
  Buffer<double> sums_;
};

}  // namespace dqmc
