// The components of the field of all bosons, and its action, for one way to split the slice.
#pragma once

#include "core/field/boson_field.hpp"
#include "core/models/boson_system.hpp"

namespace dqmc {

// One factor of a slice that a field multiplies.
struct DrivenFactor {
  int mode;        // an oscillator, or after those one of the system's drives
  Complex source;  // the action has this times the field
};

struct BosonLayout {
  // The factors are in the order of the slice. The components are the coordinates, the oscillators,
  // and then all that the factors need for themselves. Throws Refusal.
  BosonLayout(const BosonSystem& system, std::vector<OscillatorMode> oscillators,
              const std::vector<DrivenFactor>& factors, TimeGrid time);

  std::shared_ptr<BosonPlan> plan;
  BosonDrives drives;                   // one for each factor
  std::vector<std::vector<int>> spins;  // likewise, its own values of them
  // Null without spins. It lacks what it needs of the layers.
  std::shared_ptr<SpinPlan> spin_plan;
};

}  // namespace dqmc
