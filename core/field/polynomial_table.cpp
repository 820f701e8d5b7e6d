#include "core/field/polynomial_table.hpp"

namespace dqmc {

PolynomialTable::PolynomialTable(Backend& backend, TimeGrid time, int components,
                                 const std::vector<FieldPolynomial>& polynomials)
    : backend_(backend),
      shape_{components, time.ltrot, !time.is_thermal()},
      begin_(backend, 0),
      products_(backend, 0),
      factors_(backend, 0),
      sums_(backend, 0) {
  std::vector<int> begin{0};
  std::vector<ProductCode> products;
  std::vector<int> codes;
  for (const FieldPolynomial& polynomial : polynomials) {
    for (const auto& [factors, coefficient] : polynomial) {
      products.push_back(
          {coefficient, static_cast<int>(codes.size()), static_cast<int>(factors.size())});
      for (const auto [component, step] : factors) codes.push_back(4 * component + step + 1);
    }
    begin.push_back(static_cast<int>(products.size()));
  }
  begin_ = {backend, begin};
  products_ = {backend, products};
  factors_ = {backend, codes};
}

Polynomials PolynomialTable::view() const {
  return {shape_, static_cast<int>(begin_.size()) - 1, begin_.data(), products_.data(),
          factors_.data()};
}

void PolynomialTable::evaluate(Index walkers, const double* field, double* out, const double* extra,
                               int extra_components) const {
  backend_.for_elements(walkers * shape_.ltrot * view().count,
                        EvaluatePolynomials{view(), field, extra, extra_components, out});
}

const Buffer<double>& PolynomialTable::sum_on_slices(Index walkers, const double* field) {
  sums_.resize(walkers * shape_.ltrot);
  if (products_.size() > 0)
    backend_.for_teams({sums_.size(), products_.size()},
                       SumPolynomial{view(), field, sums_.data()});
  return sums_;
}

}  // namespace dqmc
