// A long product of slices is kept as A C⁻¹, where the columns of the 2 ndim × ndim matrix (A; C)
// are orthogonal and of moderate length. Its large scales are then small columns of C, and its
// small ones small columns of A, so that no sum ever mixes the two.
//
// In a ground state A is the product times the trial orbitals, and C has no rows. Where the
// matrices differ in their particles, a missing orbital is a column with A = 0 and a 1 in a row of
// C.
#pragma once

#include "core/backend/buffer.hpp"
#include "core/fermion/trial_state.hpp"

namespace dqmc {

template <class Scalar>
struct ProductScale {
  LogDeterminant<Scalar> inverse_of_c;
  // The largest ratio of two diagonal elements of R in any QR so far.
  double spread;
};

struct ProductShape {
  static ProductShape thermal(int modes) { return {modes, modes, modes}; }
  static ProductShape of(const TrialState& trial, int modes) {
    return {modes, trial.padding(), trial.columns()};
  }

  [[nodiscard]] Index area() const { return Index{rows_of_a + rows_of_c} * columns; }

  int rows_of_a;
  int rows_of_c;
  int columns;
};

// One for each computed matrix.
template <class Scalar>
struct Product {
  Product(Backend& backend, ProductShape shape, int count)
      : shape(shape),
        count(count),
        elements(backend, count * shape.area()),
        scale(backend, count),
        log_s(backend, Index{count} * shape.columns) {}

  Matrices<Scalar> basis() {
    return Matrices<Scalar>::packed(elements.data(), count, shape.rows_of_a + shape.rows_of_c,
                                    shape.columns);
  }
  Matrices<Scalar> a() { return basis().row_range(0, shape.rows_of_a); }
  Matrices<Scalar> c() { return basis().row_range(shape.rows_of_a, shape.rows_of_c); }

  ProductShape shape;
  int count;
  Buffer<Scalar> elements;
  Buffer<ProductScale<Scalar>> scale;
  Buffer<double> log_s;  // the singular values, if the Jacobi SVD made it
};

}  // namespace dqmc
