// What lies at the two ends of τ: a trace at a temperature, or a trial state.
#pragma once

#include <memory>
#include <optional>

#include "core/fermion/trial_state.hpp"
#include "core/stabilize/green_matrices.hpp"

namespace dqmc {

template <class Scalar>
class TimeBoundary {
 public:
  static std::unique_ptr<TimeBoundary> of(Backend& backend, int modes,
                                          const std::optional<TrialState>& trial);
  virtual ~TimeBoundary() = default;

  [[nodiscard]] virtual ProductShape shape() const = 0;
  // Sets (A; C) to the product of no slices.
  virtual void start(Product<Scalar>& product) = 0;
  // Renews G(τ, 0) and G(0, τ), just after G(τ, τ). Unless τ `is_zero`, they have been propagated
  // here, and are compared.
  virtual void renew_displaced(GreenMatrices<Scalar>& green, Product<Scalar>& left,
                               Product<Scalar>& right, bool is_zero) = 0;
};

}  // namespace dqmc
