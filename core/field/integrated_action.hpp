#pragma once

#include "core/field/action.hpp"
#include "core/field/field.hpp"

namespace dqmc {

// The Gaussian part of an action, ½ Σ [stiffness (φ_{l+1} − φ_l)² + mass_squared φ_l²], which sets
// the Fourier acceleration. It affects speed only.
struct FreeAction {
  double stiffness;
  double mass_squared;
};

// An action whose own force a trajectory integrates in steps. Momenta are whitened: H = ½|p|² + S,
// φ′ = A p and p′ = −Aᵀ ∇S, where A Aᵀ is the inverse of the free action's kernel.
class IntegratedAction : public Action {
 public:
  IntegratedAction(const FieldSetting& setting, int components)
      : backend_(setting.backend),
        fermions_(setting.fermions),
        walkers_(setting.walkers),
        time_(setting.time()),
        components_(components) {}

  [[nodiscard]] int walkers() const { return walkers_; }
  [[nodiscard]] const TimeSplit& time() const { return time_; }
  [[nodiscard]] int components() const { return components_; }
  // Of one walker on this rank.
  [[nodiscard]] Index field_length() const { return Index{time_.slices().count} * components_; }

  [[nodiscard]] virtual FreeAction free_action() const = 0;
  // One slice of a field near the action's minimum, on the host.
  [[nodiscard]] virtual std::vector<double> background() const = 0;
  virtual void gradient(const double* field, double* out) = 0;

  std::unique_ptr<Motion> make_motion(PhasePoint& point) final;

 protected:
  Backend& backend_;
  const Fermions& fermions_;  // for the lattice, the time and the size of their force

 private:
  int walkers_;
  TimeSplit time_;
  int components_;
};

}  // namespace dqmc
