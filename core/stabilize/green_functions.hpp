#pragma once

#include <functional>
#include <vector>

#include "core/backend/profile.hpp"
#include "core/stabilize/green_kernels.hpp"
#include "core/stabilize/jacobi_svd.hpp"

namespace dqmc {

// Each walker's Green's functions after `l` slices, as column-major matrices.
template <class Scalar>
struct GreenView {
  int l;
  const Scalar* equal_time;  // ⟨c_i(τ) c†_j(τ)⟩; null except where it is recomputed, below ltrot
  const Scalar* particle;    // ⟨c_i(τ) c†_j(0)⟩; null unless time-displaced
  const Scalar* hole;        // conj ⟨c†_i(τ) c_j(0)⟩; likewise
};

// Determinants and Green's functions of the operator's current field. Products of slices are kept
// as SVDs, renewed every `interval` slices.
template <class Scalar>
class GreenFunctions {
 public:
  GreenFunctions(Backend& backend, Profile& profile, const SliceOperator<Scalar>& op, int interval);

  // det M = det(1 + B_ltrot ⋯ B_1)
  std::vector<LogDeterminant<Scalar>> determinants();

  struct AtTimeZero {
    std::vector<LogDeterminant<Scalar>> determinants;
    std::vector<Scalar> green;
  };
  AtTimeZero at_time_zero();

  struct Pass {
    std::vector<LogDeterminant<Scalar>> determinants;
    // The largest difference between a propagated G(τ, 0) and the recomputed one.
    std::vector<double> wrap_errors;
  };
  // Visits l = 0, interval, 2 interval, …, or, if time-displaced, every l = 0 … ltrot.
  Pass visit(bool time_displaced, const std::function<void(const GreenView<Scalar>&)>& visitor);

  [[nodiscard]] int segments() const { return static_cast<int>(ceil_div(op_.ltrot, interval_)); }
  // How many ndim × ndim matrices a walker needs for determinants alone, and for visit().
  static constexpr Index kWorkMatrices = 12;
  static Index matrices_for_visit(int ltrot, int interval) {
    return kWorkMatrices + 2 * ceil_div(ltrot, interval);
  }

 private:
  [[nodiscard]] int boundary(int k) const { return std::min(k * interval_, op_.ltrot); }
  void multiply_slices(SliceForm form, int first, int count, int step, Buffer<Scalar>& matrices);
  void extend_right(int segment);
  void build_left_stack();
  void factorize_core(const Factors<Scalar>& left);
  void invert_core();
  void assemble(const Factors<Scalar>& left, ScalePart left_part, ScalePart right_part, Form form,
                Buffer<Scalar>& out);
  std::vector<LogDeterminant<Scalar>> determinants_of_core();

  Backend& backend_;
  Profile& profile_;
  DenseAlgebra<Scalar>& dense_;
  SliceOperator<Scalar> op_;
  int interval_;
  MatrixBatch batch_;
  JacobiSvd<Scalar> svd_;
  Factors<Scalar> identity_;
  Factors<Scalar> right_;              // B(τ, 0)
  std::vector<Factors<Scalar>> left_;  // B(β, τ)† at the start of each segment; made by visit()
  Buffer<Scalar> core_;
  Buffer<Scalar> inverse_;
  Buffer<Scalar> work_;
  Buffer<Scalar> equal_time_;
  Buffer<Scalar> particle_;
  Buffer<Scalar> hole_;
  Buffer<int> pivots_;
  Buffer<LogDeterminant<Scalar>> determinants_;
  Buffer<double> wrap_errors_;
};

extern template class GreenFunctions<double>;
extern template class GreenFunctions<Complex>;

// The most slices whose product keeps its condition number under about 10⁴, if one slice stretches
// no vector by more than e^growth.
int safe_interval(double growth, int ltrot);

}  // namespace dqmc
