#pragma once

#include "core/field/boson_action.hpp"
#include "core/field/oscillator_kernels.hpp"

namespace dqmc {

// A displacement X multiplies this hopping by 1 + slope · X, to which other modes may add.
struct HoppingSlope {
  int hopping;
  double slope;
};

// One component of a field of oscillators.
struct PhononMode {
  double omega;  // infinite for a Gaussian field that is drawn anew on each slice
  int family;    // modes of one family may be swapped, and follow each other
  double centre = 0;
  std::vector<HoppingSlope> slopes;
  double source = 0;
};

FieldDynamics dynamics_of(const std::vector<PhononMode>& modes, double roughness);

// Free oscillators with a constant force. Their motion is exact.
class Oscillators final : public Bosons {
 public:
  Oscillators(Backend& backend, TimeGrid time, std::vector<PhononMode> modes, int walkers);

  std::vector<double> action(const double* field) override { return sum_action(field, true); }
  Proposed propose(const MoveRequest& move, const Buffer<double>& field,
                   Buffer<double>& proposal) override;
  std::unique_ptr<Motion> make_motion(PhasePoint& point) override;
  std::vector<double> share_of_reversals(const double* field) override;

 private:
  class ExactMotion;
  std::vector<double> sum_action(const double* field, bool with_sources);

  Backend& backend_;
  std::vector<PhononMode> modes_;
  int walkers_;
  Buffer<Oscillator> oscillators_;
  OscillatorChains chains_;
  Buffer<double> slice_actions_;
  Buffer<OscillatorMove> moves_;
  DeviceLists<ModeSlope> of_hoppings_;
};

}  // namespace dqmc
