// A polynomial in ladders, with all creators on the left and each side in order. That form is
// unique, so two operators are equal if their terms are.
#pragma once

#include <functional>
#include <map>

#include "core/measure/cell_operator.hpp"

namespace dqmc {

class NormalForm {
 public:
  NormalForm() = default;
  explicit NormalForm(const LadderProduct& product);
  // With kEachFlavor written out.
  NormalForm(const std::vector<LadderProduct>& products, int flavors);

  [[nodiscard]] const std::map<LadderString, Complex>& terms() const { return terms_; }
  // A one-body operator that treats several flavours alike gets kEachFlavor.
  [[nodiscard]] std::vector<LadderProduct> products(int flavors) const;
  [[nodiscard]] NormalForm adjoint() const;
  [[nodiscard]] NormalForm shifted(Offset step) const;
  // With each periodic direction's offsets brought within half a side, so that one site has one.
  [[nodiscard]] NormalForm wrapped(const Crystal& crystal) const;
  // Its products of four ladders, less what they give at infinite temperature: n_a n_b becomes
  // (n_a − ½)(n_b − ½). A multiple of that keeps any symmetry of particles and holes.
  [[nodiscard]] NormalForm interaction() const;
  [[nodiscard]] bool is_hermitian() const { return (*this - adjoint()).terms_.empty(); }

  NormalForm& operator+=(const NormalForm& other);
  friend NormalForm operator+(NormalForm a, const NormalForm& b) { return a += b; }
  friend NormalForm operator-(NormalForm a, const NormalForm& b) { return a += Complex{-1, 0} * b; }
  friend NormalForm operator*(Complex factor, const NormalForm& a);
  friend NormalForm operator*(const NormalForm& a, const NormalForm& b);

 private:
  void add(const LadderString& ladders, Complex coefficient);
  [[nodiscard]] NormalForm times(CellLadder ladder) const;
  // change(product) need not leave it in order.
  [[nodiscard]] NormalForm changed(const std::function<void(LadderProduct&)>& change) const;

  std::map<LadderString, Complex> terms_;
};

}  // namespace dqmc
