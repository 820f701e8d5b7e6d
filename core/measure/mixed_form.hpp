// A polynomial in ladders and bosons: a NormalForm for each product of bosons.
#pragma once

#include "core/measure/normal_form.hpp"

namespace dqmc {

class MixedForm {
 public:
  MixedForm() = default;
  explicit MixedForm(const NormalForm& fermions, BosonString bosons = {}) {
    add(std::move(bosons), fermions);
  }
  MixedForm(const OperatorDefinition& definition, int flavors);

  // None is 0.
  [[nodiscard]] const std::map<BosonString, NormalForm>& parts() const { return parts_; }
  [[nodiscard]] std::size_t products() const;
  // Without its range and its text.
  [[nodiscard]] OperatorDefinition definition(int flavors) const;
  // These three are as in NormalForm.
  [[nodiscard]] MixedForm adjoint() const;
  [[nodiscard]] MixedForm shifted(Offset step) const;
  [[nodiscard]] MixedForm wrapped(const Crystal& crystal) const;

  MixedForm& operator+=(const MixedForm& other);
  friend MixedForm operator*(const MixedForm& a, const MixedForm& b);
  friend MixedForm operator*(Complex factor, const MixedForm& a) {
    return a * MixedForm(NormalForm({factor, {}}));
  }

 private:
  // The bosons need not be in order.
  void add(BosonString bosons, const NormalForm& fermions);

  std::map<BosonString, NormalForm> parts_;
};

}  // namespace dqmc
