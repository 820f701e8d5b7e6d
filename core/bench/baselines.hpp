#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/backend/backend.hpp"

namespace dqmc {

// What `dqmc bench` compares with: the same work done the usual way, from library calls.
class Baselines {
 public:
  virtual ~Baselines() = default;

  // The pieces of an unfused CR, for one system. dot() returns Re(a† b) to the host.
  [[nodiscard]] virtual std::string cr_name() const = 0;
  virtual void apply_normal_matrix(const SliceOperator<Complex>& op, const Complex* in,
                                   Complex* out) = 0;
  virtual double dot(int length, const Complex* a, const Complex* b) = 0;
  virtual void add_scaled(int length, double factor, const Complex* in, Complex* out) = 0;
  virtual void scale(int length, double factor, Complex* values) = 0;

  // DenseAlgebra::invert by the library's LU.
  [[nodiscard]] virtual std::string inverse_name() const = 0;
  virtual void invert(MatrixBatch batch, double* a, double* inverse,
                      LogDeterminant<double>* determinants) = 0;
  virtual void invert(MatrixBatch batch, Complex* a, Complex* inverse,
                      LogDeterminant<Complex>* determinants) = 0;

  // The library's Jacobi SVD of one matrix, with both sets of vectors. It destroys the matrix and
  // returns the singular values, largest first.
  [[nodiscard]] virtual std::string svd_name(bool complex) const = 0;
  virtual std::vector<double> svd(int n, double* matrix) = 0;
  virtual std::vector<double> svd(int n, Complex* matrix) = 0;
};

std::unique_ptr<Baselines> make_cpu_baselines(Backend& backend);

}  // namespace dqmc
