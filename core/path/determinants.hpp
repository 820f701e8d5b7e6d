#pragma once

#include "core/path/listed_copy.hpp"
#include "core/stabilize/product.hpp"

namespace dqmc {

// The orbitals of some Slater determinants, for each computed matrix. Missing orbitals are laid out
// as in a Product.
template <class Scalar>
class Determinants {
 public:
  Determinants(Backend& backend, ProductShape shape, int matrices, Index count)
      : shape_(shape), matrices_(matrices), elements_(backend, count * matrices * shape.area()) {}

  [[nodiscard]] int count() const {
    return static_cast<int>(elements_.size() / matrices_ / shape_.area());
  }
  [[nodiscard]] ProductShape shape() const { return shape_; }
  Buffer<Scalar>& elements() { return elements_; }

  // Of so many determinants, from the first given one on.
  Matrices<Scalar> basis(int count, Index first = 0) {
    return Matrices<Scalar>::packed(elements_.data() + first * matrices_ * shape_.area(),
                                    count * matrices_, shape_.rows_of_a + shape_.rows_of_c,
                                    shape_.columns);
  }
  Matrices<Scalar> orbitals(int count, Index first = 0) {
    return basis(count, first).row_range(0, shape_.rows_of_a);
  }

  // Of one determinant.
  [[nodiscard]] Index numbers() const {
    return matrices_ * shape_.area() * (kIsComplex<Scalar> ? 2 : 1);
  }
  double* first_number(Index first) { return rows().row(first); }
  // As ListedCopy has it.
  void take(ListedCopy& copy, Determinants& source, Slots from, Slots to) {
    copy(source.rows(), from, rows(), to, numbers());
  }

 private:
  WalkerRows<double> rows() { return {reinterpret_cast<double*>(elements_.data()), numbers()}; }

  ProductShape shape_;
  int matrices_;
  Buffer<Scalar> elements_;
};

}  // namespace dqmc
