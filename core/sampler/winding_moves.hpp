#pragma once

#include "core/sampler/global_moves.hpp"
#include "core/sampler/winding_tuner.hpp"

namespace dqmc {

// Changes the windings of a compact field round τ. A determinant costs far more than the field's
// own action, so each move makes many trials by that action, and tests all that they changed at
// once. On a large lattice, patches make such moves first, and the whole lattice tests their sum.
// Warm-up tunes the numbers of trials and rounds, and unless the user gave it, that of the moves.
class WindingMoves final : public Update {
 public:
  WindingMoves(const Fermions& fermions, const ContinuousField& field);

  [[nodiscard]] std::vector<std::string> moves() const override { return {name_}; }
  [[nodiscard]] Step bind(Walkers& walkers) const override;
  void conclude(const Sweep& sweep, const Algorithm& algorithm, const Outcomes& outcomes,
                ChainState& state) const override;
  [[nodiscard]] bool is_settled(const Algorithm& algorithm, const ChainState& state,
                                int walkers) const override;
  [[nodiscard]] std::vector<StoredNumber> stored(const Algorithm& algorithm,
                                                 ChainState& state) const override;
  [[nodiscard]] std::vector<Figure> figures(const Algorithm& algorithm,
                                            const ChainState& state) const override;
  void warn_of_run(const JudgedRun& run, Warnings& warnings) const override;

 private:
  static constexpr Column kLastingTrials{"lasting_trials"};
  static constexpr Column kAcceptedRounds{"accepted_rounds"};

  [[nodiscard]] int count(const Algorithm& algorithm, const ChainState& state) const {
    return algorithm.sampler.global_moves.value_or(state.of<WindingTuner>().moves(places_));
  }

  std::string name_;
  std::shared_ptr<const Patches> patches_;
  WindingPlaces places_;
};

}  // namespace dqmc
