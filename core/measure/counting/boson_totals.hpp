// Sums of bosons alone. Every slice of the window gives a sample of them.
#pragma once

#include "core/field/field_polynomial.hpp"
#include "core/measure/measurement.hpp"
#include "core/measure/options.hpp"

namespace dqmc {

// Of the bosons' coordinates, as the links number them.
FieldProduct product_in_cell(const Crystal& crystal, const BosonString& bosons, int cell);

// Adds its mean to each of these observables, times a factor.
MeasurementPlan mean_of_polynomial(FieldPolynomial polynomial,
                                   std::vector<std::pair<std::string, double>> observables);

class BosonTotal {
 public:
  BosonTotal(const Lattice& lattice, const TotalOptions& total);

  [[nodiscard]] bool is_constant() const { return sum_.empty(); }
  // As in TotalBlocks.
  [[nodiscard]] std::vector<double> values() const;
  [[nodiscard]] MeasurementPlan plan(const std::string& name) const;

 private:
  const TotalOptions& total_;
  FieldPolynomial sum_;
  double constant_ = 0;
};

}  // namespace dqmc
