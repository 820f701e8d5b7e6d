#pragma once

#include <vector>

#include "core/field/action.hpp"
#include "core/field/field.hpp"
#include "core/field/gauge_field.hpp"
#include "core/field/gauge_move_kernels.hpp"

namespace dqmc {

// Proposes the gauge field's global moves. Few random ramps would be accepted, and a determinant
// costs far more than the gauge action, so a winding is picked from many by that action: the
// multiple-try method of Liu, Liang and Wong (2000).
class GaugeMoves {
 public:
  GaugeMoves(const FieldSetting& setting, GaugeGeometry geometry, GaugeCouplings couplings,
             const MovingParts& moving);

  // Returns Proposed::log_bias.
  std::vector<double> propose(int kind, RandomStream random, int attempt,
                              const Buffer<double>& field, Buffer<double>& proposal);
  // Windings of both kinds, one trial after another, by the gauge action with this much more
  // magnetic coupling. It needs all of τ on this rank.
  Proposed wander(const MoveRequest& move, double more_magnetic, const Buffer<double>& field,
                  Buffer<double>& proposal);

 private:
  // For each walker, the chance that each candidate is picked.
  std::vector<double> chances(const GaugeCandidates& candidates, const std::vector<int>& made,
                              const double* whole_field);
  void apply(const GaugeCandidates& candidates, const std::vector<int>& picked,
             const double* whole_field, Buffer<double>& proposal);

  Backend& backend_;
  int sites_;
  TimeSplit time_;
  WholeField<double> whole_;
  Buffer<Bond> l_bonds_;
  GaugeGeometry geometry_;
  GaugeCouplings couplings_;
  int tries_;
  DeviceLists<Step> stars_;
  Buffer<int> moving_bonds_;
  Buffer<int> moving_sites_;
  Buffer<int> made_;
  Buffer<double> weights_;
  Buffer<GaugeMove> moves_;
  Buffer<Wandered> wandered_;
};

}  // namespace dqmc
