#pragma once

#include "core/field/action.hpp"
#include "core/field/continuous_field.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// Metropolis steps with the proposals of a continuous field's action.
class MoveMaker {
 public:
  MoveMaker(Walkers& walkers, int field);

  struct Result {
    std::vector<int> accepted;
    std::vector<double> accepted_trials;  // as in Proposed
  };

  // Before a sweep's first move.
  void begin(RandomStream random);
  Result make(const MoveRequest& move);
  // With another proposal than the action's. That writes all of its argument.
  Result make(const MoveRequest& move, const std::function<Proposed(Buffer<double>&)>& propose);
  // The whole action of each walker, after the moves so far.
  [[nodiscard]] const std::vector<double>& actions() const { return actions_; }

 private:
  FermionWeight& weight();
  std::vector<double> with_own_action(std::vector<double> action, const Buffer<double>& field);

  Walkers& walkers_;
  int number_;
  ContinuousValues& field_;
  Buffer<double> proposal_;
  Buffer<int> accepted_;
  std::vector<double> actions_;
};

// sampler.global_moves of those, whose kinds take turns. They cross what a trajectory hardly does:
// the zeros of det M, an angle's winding round τ, or the barrier between two wells.
class GlobalMoves final : public Update {
 public:
  GlobalMoves(const Fermions& fermions, const ContinuousField& field, int number)
      : number_(number),
        kinds_(field.moves),
        period_(field.sweeps_between_moves),
        sites_(fermions.lattice.ndim),
        has_wells_(field.has_wells) {}

  [[nodiscard]] std::vector<std::string> moves() const override;
  void resolve(Algorithm& algorithm) const override;
  [[nodiscard]] Step bind(Walkers& walkers) const override;
  void warn_of_run(const JudgedRun& run, Warnings& warnings) const override;

 private:
  int number_;
  std::vector<MoveKind> kinds_;
  Index period_;  // in sweeps
  int sites_;
  bool has_wells_;
};

}  // namespace dqmc
