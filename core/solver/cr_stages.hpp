#pragma once

#include "core/solver/framed_preconditioner.hpp"

namespace dqmc {

// One run of the CR recurrence, in one precision.
class CrStage {
 public:
  virtual ~CrStage() = default;
  // Adds to x the solution of (M†M + shift) d = residual, as far as each system's state asks.
  virtual void run(double shift, const Complex* residual, Complex* x,
                   std::span<CrState> states) = 0;
};

// On the back end's own kernels. `work` is a batch of vectors that a run may overwrite.
template <class Real>
std::unique_ptr<CrStage> make_fused_stage(Backend& backend, FermionOperator& matrix,
                                          FramedPreconditioner& preconditioner, Complex* work);
// On portable kernels, with the scalars on the host: for split τ and the exact kinetic term.
std::unique_ptr<CrStage> make_portable_stage(Backend& backend, FermionOperator& matrix,
                                             FramedPreconditioner& preconditioner, Complex* work);

}  // namespace dqmc
