// With B(τ, 0) = U_R s_R V_R† and B(β, τ)† = U_L s_L V_L†, and each s split into big · small, all
// three Green's functions come from one well-scaled matrix (the splitting is Loh and Gubernatis's):
//
//   C        = big_R⁻¹ U_R† U_L big_L⁻¹ + small_R V_R† V_L small_L
//   G(τ, τ)  = U_L big_L⁻¹ C⁻¹ big_R⁻¹ U_R†
//   G(τ, 0)  = U_L big_L⁻¹ C⁻¹ small_R V_R†
//   −G(0, τ) = V_L small_L C⁻¹ big_R⁻¹ U_R†
#include "core/stabilize/green_functions.hpp"

#include <algorithm>

#include "core/stabilize/svd_kernels.hpp"

namespace dqmc {

int safe_interval(double growth, int ltrot) {
  constexpr double kLogCondition = 9.7;
  const double longest = std::clamp(kLogCondition / (2 * growth), 1.0, static_cast<double>(ltrot));
  // Equal segments are shorter at no extra cost.
  return static_cast<int>(ceil_div(ltrot, ceil_div(ltrot, static_cast<Index>(longest))));
}

template <class Scalar>
GreenFunctions<Scalar>::GreenFunctions(Backend& backend, Profile& profile,
                                       const SliceOperator<Scalar>& op, int interval)
    : backend_(backend),
      profile_(profile),
      dense_(backend.dense<Scalar>()),
      op_(op),
      interval_(interval),
      batch_{op.ndim, op.walkers},
      svd_(backend, batch_),
      identity_(backend, batch_),
      right_(backend, batch_),
      core_(backend, batch_.elements()),
      inverse_(backend, batch_.elements()),
      work_(backend, batch_.elements()),
      equal_time_(backend, batch_.elements()),
      particle_(backend, batch_.elements()),
      hole_(backend, batch_.elements()),
      pivots_(backend, batch_.columns()),
      determinants_(backend, op.walkers),
      wrap_errors_(backend, op.walkers) {
  svd_.set_identity(identity_);
}

template <class Scalar>
void GreenFunctions<Scalar>::multiply_slices(SliceForm form, int first, int count, int step,
                                             Buffer<Scalar>& matrices) {
  const MultiplySlices<Scalar> kernel{op_, form, first, count, step, matrices.data()};
  backend_.for_teams(kernel.launch(), kernel);
}

template <class Scalar>
void GreenFunctions<Scalar>::extend_right(int segment) {
  multiply_slices({}, boundary(segment), boundary(segment + 1) - boundary(segment), 1, right_.u);
  profile_.time("Jacobi SVD", [&] { svd_.decompose(right_); });
}

template <class Scalar>
void GreenFunctions<Scalar>::build_left_stack() {
  while (std::ssize(left_) < segments()) left_.emplace_back(backend_, batch_);
  for (int k = segments() - 1; k >= 0; --k) {
    left_[k].copy_from(k + 1 == segments() ? identity_ : left_[k + 1]);
    multiply_slices({.adjoint = true}, boundary(k + 1) - 1, boundary(k + 1) - boundary(k), -1,
                    left_[k].u);
    profile_.time("Jacobi SVD", [&] { svd_.decompose(left_[k]); });
  }
}

template <class Scalar>
void GreenFunctions<Scalar>::factorize_core(const Factors<Scalar>& left) {
  dense_.multiply(batch_, Form::kAdjoint, right_.u.data(), Form::kPlain, left.u.data(),
                  core_.data());
  dense_.multiply(batch_, Form::kAdjoint, right_.v.data(), Form::kPlain, left.v.data(),
                  work_.data());
  backend_.for_elements(
      batch_.elements(),
      CombineScales<Scalar>{
          {batch_, right_.log_s.data(), left.log_s.data()}, work_.data(), core_.data()});
  profile_.time("LU", [&] { dense_.factorize(batch_, core_.data(), pivots_.data()); });
}

template <class Scalar>
void GreenFunctions<Scalar>::invert_core() {
  inverse_.copy_from(identity_.u.data());
  profile_.time("LU", [&] { dense_.solve(batch_, core_.data(), pivots_.data(), inverse_.data()); });
}

// `out` is also the scratch for the first step. With Form::kAdjoint it gets the formula's adjoint.
template <class Scalar>
void GreenFunctions<Scalar>::assemble(const Factors<Scalar>& left, ScalePart left_part,
                                      ScalePart right_part, Form form, Buffer<Scalar>& out) {
  const Scalar* before = (left_part == ScalePart::kSmall ? left.v : left.u).data();
  const Scalar* after = (right_part == ScalePart::kSmall ? right_.v : right_.u).data();
  backend_.for_elements(batch_.elements(),
                        ScaleInverse<Scalar>{{batch_, left.log_s.data(), right_.log_s.data()},
                                             left_part,
                                             right_part,
                                             inverse_.data(),
                                             out.data()});
  dense_.multiply(batch_, Form::kPlain, before, Form::kPlain, out.data(), work_.data());
  const Scalar* first = work_.data();
  if (form == Form::kAdjoint) std::swap(first, after);
  dense_.multiply(batch_, Form::kPlain, first, Form::kAdjoint, after, out.data());
}

// At τ = β, where the left factors are the identity, det M = det U_R · det big_R · det C.
template <class Scalar>
std::vector<LogDeterminant<Scalar>> GreenFunctions<Scalar>::determinants_of_core() {
  determinants_.upload(std::vector(op_.walkers, LogDeterminant<Scalar>{0, from_real<Scalar>(1)}));
  const auto add = [&](const double* log_s) {
    backend_.for_teams({op_.walkers, 1},
                       AddLogDeterminant<Scalar>{batch_, core_.data(), pivots_.data(), log_s,
                                                 determinants_.data()});
  };
  add(right_.log_s.data());
  core_.copy_from(right_.u.data());
  profile_.time("LU", [&] { dense_.factorize(batch_, core_.data(), pivots_.data()); });
  add(nullptr);
  return determinants_.download();
}

template <class Scalar>
std::vector<LogDeterminant<Scalar>> GreenFunctions<Scalar>::determinants() {
  right_.copy_from(identity_);
  for (int k = 0; k < segments(); ++k) extend_right(k);
  factorize_core(identity_);
  return determinants_of_core();
}

template <class Scalar>
typename GreenFunctions<Scalar>::AtTimeZero GreenFunctions<Scalar>::at_time_zero() {
  std::vector<LogDeterminant<Scalar>> dets = determinants();
  factorize_core(identity_);
  invert_core();
  assemble(identity_, ScalePart::kInverseBig, ScalePart::kInverseBig, Form::kPlain, equal_time_);
  return {std::move(dets), equal_time_.download()};
}

template <class Scalar>
typename GreenFunctions<Scalar>::Pass GreenFunctions<Scalar>::visit(
    bool time_displaced, const std::function<void(const GreenView<Scalar>&)>& visitor) {
  constexpr ScalePart kBig = ScalePart::kInverseBig;
  const Scalar* particle = time_displaced ? particle_.data() : nullptr;
  const Scalar* hole = time_displaced ? hole_.data() : nullptr;
  build_left_stack();
  right_.copy_from(identity_);
  wrap_errors_.zero();
  for (int k = 0;; ++k) {
    const bool last = k == segments();
    const Factors<Scalar>& left = last ? identity_ : left_[k];
    factorize_core(left);
    invert_core();
    // Also formed for equal-time passes: it is how the accuracy is known.
    assemble(left, kBig, ScalePart::kSmall, Form::kPlain, equal_time_);
    if (k > 0) {
      backend_.for_teams({op_.walkers, batch_.area()},
                         LargestDifference<Scalar>{batch_.area(), particle_.data(),
                                                   equal_time_.data(), wrap_errors_.data()});
    }
    particle_.copy_from(equal_time_.data());
    if (time_displaced) assemble(left, ScalePart::kSmall, kBig, Form::kAdjoint, hole_);
    if (last) break;
    assemble(left, kBig, kBig, Form::kPlain, equal_time_);
    visitor({boundary(k), equal_time_.data(), particle, hole});

    for (int l = boundary(k); l < boundary(k + 1); ++l) {
      multiply_slices({}, l, 1, 1, particle_);
      if (!time_displaced || l + 1 == boundary(k + 1)) continue;
      multiply_slices({.adjoint = true, .inverse = true}, l, 1, 1, hole_);
      visitor({l + 1, nullptr, particle, hole});
    }
    extend_right(k);
  }
  if (time_displaced) visitor({op_.ltrot, nullptr, particle, hole});
  return {determinants_of_core(), wrap_errors_.download()};
}

template class GreenFunctions<double>;
template class GreenFunctions<Complex>;

}  // namespace dqmc
