#pragma once

#include <functional>
#include <vector>

#include "core/stabilize/derivatives.hpp"
#include "core/stabilize/green_view.hpp"
#include "core/stabilize/product_stack.hpp"

namespace dqmc {

// What happens on the way through τ. G is recomputed at each boundary that needs it.
template <class Scalar>
struct Pass {
  Direction direction = Direction::kUp;
  // At each boundary in the window, or if time-displaced, at each of its times. A held insertion
  // that lies there is in G as if the pass had just crossed it.
  std::function<void(const GreenView<Scalar>&)> at_time;
  // Changes the diagonal of one layer of slice l, and G just before it to match. Without it, G is
  // needed in the window alone.
  std::function<void(int l, int layer, Matrices<Scalar> green)> at_layer;
  // If given, it takes G from one whole slice to another, in place of the wraps and of `at_layer`.
  std::function<void(int from, int to, Matrices<Scalar> green)> across;
  bool time_displaced = false;  // only upwards, and with no change of the slices
  bool wraps = true;            // if not, there is no wrap error
};

// Of one computed matrix.
template <class Scalar>
struct PassReport {
  LogDeterminant<Scalar> determinant;
  // The largest difference between a propagated Green's function and the recomputed one.
  double wrap_error;
  double qr_spread;
};

// Determinants and Green's functions of the matrix's slices.
template <class Scalar>
class GreenFunctions {
 public:
  using Reports = std::vector<PassReport<Scalar>>;

  // A ground state is projected from `trial` over that many slices at each end.
  GreenFunctions(Backend& backend, Profile& profile, FermionMatrix<Scalar>& matrix,
                 StackLayout layout, const std::optional<TrialState>& trial = {},
                 int projection = 0);

  ProductStack<Scalar>& stack() { return stack_; }
  GreenMatrices<Scalar>& matrices() { return green_; }

  // det M = det(1 + B_ltrot ⋯ B_1), or det(P† B_ltrot ⋯ B_1 P) with the trial orbitals P.
  std::vector<LogDeterminant<Scalar>> determinants();
  // The same from the products that such a pass needs, which the last one may have left.
  std::vector<LogDeterminant<Scalar>> determinants_before(Direction pass);
  // G(0, 0), on the host, just after determinants() itself.
  std::vector<Scalar> at_time_zero();
  // Of the logarithms of those determinants, as Derivatives::values().
  const double* derivatives();
  Reports run(const Pass<Scalar>& pass);

 private:
  void recompute(const Pass<Scalar>& pass, int step, bool compare);
  void cross_held(int l, Direction direction);
  void cross(const Pass<Scalar>& pass, int from, int to);
  GreenView<Scalar> view(int l, double weight, bool time_displaced) const;

  Backend& backend_;
  Profile& profile_;
  FermionMatrix<Scalar>& matrix_;
  int projection_;
  std::unique_ptr<TimeBoundary<Scalar>> boundary_;
  ProductStack<Scalar> stack_;
  GreenMatrices<Scalar> green_;
  bool is_at_end_of_pass_ = false;  // whether green_ is still as the last one left it
  std::optional<Derivatives<Scalar>> derivatives_;  // made when first needed
};

}  // namespace dqmc
