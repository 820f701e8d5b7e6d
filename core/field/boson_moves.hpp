#pragma once

#include "core/field/action.hpp"
#include "core/field/boson_field.hpp"
#include "core/field/boson_kernels.hpp"
#include "core/field/field.hpp"

namespace dqmc {

// The global moves of the field of all bosons.
class BosonMoves {
 public:
  BosonMoves(const FieldSetting& setting, const BosonPlan& plan);

  static std::vector<MoveKind> kinds_of(const BosonPlan& plan);
  static int sweeps_between(const BosonPlan& plan);
  Proposed propose(const MoveRequest& move, const Buffer<double>& field, Buffer<double>& proposal);

 private:
  [[nodiscard]] LineMove line_move(bool of_angle, RandomPair random) const;

  Backend& backend_;
  const BosonPlan& plan_;
  std::vector<MoveKind> kinds_;
  FieldShape shape_;
  DeviceLists<ClusterBond> bonds_;
  DeviceLists<int> seeds_;  // each alone, and then the stars
  DeviceLists<double> centres_;
  Buffer<ClusterSeed> chosen_;
  Buffer<LineMove> line_moves_;
  Buffer<std::uint8_t> marks_;
  Buffer<double> log_bias_;
};

}  // namespace dqmc
