#pragma once

#include "core/solver/fermion_operator.hpp"
#include "core/solver/solver_kernels.hpp"
#include "core/solver/time_recurrence.hpp"

namespace dqmc {

// The preconditioner outside a back end's own CR. Random phases in D would defeat it, so it works
// in a frame Ω that turns with them: there Ω†_{l+1} B_l Ω_l has one small phase on all slices.
class FramedPreconditioner {
 public:
  FramedPreconditioner(Backend& backend, const FermionOperator& matrix, TimePreconditioner shape);

  [[nodiscard]] TimePreconditioner shape() const { return shape_; }
  // Of no size if D is 1 or there is no preconditioner.
  [[nodiscard]] const Buffer<Complex>& frame() const { return frame_; }
  // After the operator has changed.
  void update();

  // out = P Ω† in. They may be the same.
  void enter(const Complex* in, Complex* out);
  // out = Ω in, or that added to it.
  template <class Real>
  void leave(const BasicComplex<Real>* in, Complex* out, bool added) {
    backend_.for_elements(matrix_.size(), change<Real>(in, out, added, false));
  }

 private:
  template <class Real>
  ChangeFrame<Real, double> change(const BasicComplex<Real>* in, Complex* out, bool added,
                                   bool conjugated) const {
    return {in,
            out,
            added,
            frame_.data(),
            conjugated,
            matrix_.systems_per_walker(),
            matrix_.op().ndim,
            matrix_.op().volume()};
  }

  Backend& backend_;
  const FermionOperator& matrix_;
  TimePreconditioner shape_;
  TimeRecurrence recurrence_;
  Buffer<double> angles_;
  Buffer<double> slopes_;
  Buffer<Complex> frame_;
};

}  // namespace dqmc
