#pragma once

#include <vector>

#include "core/base/random.hpp"
#include "core/model/slice_operator.hpp"

namespace dqmc {

// The Gaussian part of the action, ½ Σ [stiffness (φ_{l+1} − φ_l)² + mass_squared φ_l²], which sets
// the Fourier acceleration. It affects speed only.
struct FreeAction {
  double stiffness;
  double mass_squared;
};

// A model with continuous fields and the weight (det M†M)^pseudofermions · e^−S. Fields and
// gradients are [walkers, ltrot, components], in the back end's memory.
class HmcModel {
 public:
  virtual ~HmcModel() = default;

  [[nodiscard]] virtual int components() const = 0;
  [[nodiscard]] virtual int pseudofermions() const = 0;
  [[nodiscard]] virtual FreeAction free_action() const = 0;
  // One slice of a field near the action's minimum, on the host.
  [[nodiscard]] virtual std::vector<double> background() const = 0;

  [[nodiscard]] virtual const SliceOperator<Complex>& op() const = 0;
  virtual void set_operator(const double* field) = 0;

  virtual std::vector<double> action(const double* field) = 0;
  virtual void action_gradient(const double* field, double* gradient) = 0;
  // Of Σ b†(M†M)⁻¹b at the operator's field, given x = (M†M)⁻¹b.
  virtual void fermion_gradient(const Complex* x, double* gradient) = 0;

  // Global moves, numbered as in move_names(). Each is as likely as its inverse and keeps the
  // measure.
  virtual void propose(int kind, RandomStream random, int attempt, const double* field,
                       double* proposal) = 0;

  [[nodiscard]] Index field_length() const { return Index{op().ltrot} * components(); }
};

}  // namespace dqmc
