#pragma once

#include "core/field/discrete_field.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// Proposes to turn one moment, or a set of them, on all slices at once, sampler.global_moves times.
// Where a moment may come and go, as many further moves draw the line of such a site anew.
class WorldLineMoves final : public Update {
 public:
  WorldLineMoves(const Fermions& fermions, const DiscreteField& field);

  [[nodiscard]] std::vector<std::string> moves() const override { return {kName}; }
  void resolve(Algorithm& algorithm) const override {
    algorithm.sampler.global_moves = algorithm.sampler.global_moves.value_or(usual_moves_);
  }
  [[nodiscard]] Step bind(Walkers& walkers) const override;

 private:
  static constexpr const char* kName = "world_line";

  void apply(Walkers& walkers, RandomStream random, Outcomes& outcomes) const;

  // Places in DiscreteField::world_lines().
  std::vector<int> active_;
  std::vector<int> stiff_;
  int lone_sites_;
  int usual_moves_ = 0;
};

}  // namespace dqmc
