#pragma once

#include "core/field/continuous_field.hpp"
#include "core/sampler/step_tuner.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

struct TrajectoryCounts {
  std::int64_t made = 0;
  std::int64_t abandoned = 0;
};

// One trajectory of hybrid Monte Carlo, with a step that is tuned in warm-up.
class Trajectories final : public Update {
 public:
  static constexpr Column kFermionAction{"fermion_action"};  // at its start

  // `number` is that of the field among the continuous ones.
  Trajectories(const Fermions& fermions, const ContinuousField& field, int number,
               bool counts_iterations)
      : number_(number),
        first_guess_(
            StepTuner::first_guess(field.roughness * fermions.lattice.ndim * fermions.time.ltrot)),
        hasenbusch_mass_(field.hasenbusch_mass),
        counts_iterations_(counts_iterations) {}

  [[nodiscard]] std::vector<Statistic> statistics() const override;
  void resolve(Algorithm& algorithm) const override {
    algorithm.sampler.hasenbusch_mass =
        algorithm.sampler.hasenbusch_mass.value_or(hasenbusch_mass_);
  }
  void begin(ChainState& state) const override { state.of<StepTuner>() = first_guess_; }
  void change_warmup(Index done, Index warmup, ChainState& state) const override;
  [[nodiscard]] Step bind(Walkers& walkers) const override;
  void conclude(const Sweep& sweep, const Algorithm& algorithm, const Outcomes& outcomes,
                ChainState& state) const override;
  [[nodiscard]] std::vector<StoredNumber> stored(const Algorithm& algorithm,
                                                 ChainState& state) const override;
  [[nodiscard]] std::vector<Figure> figures(const Algorithm& algorithm,
                                            const ChainState& state) const override;
  void warn_of_run(const JudgedRun& run, Warnings& warnings) const override;
  void warn_of_means(const EstimateOf& estimate, Warnings& warnings) const override;

 private:
  int number_;
  StepTuner first_guess_;
  double hasenbusch_mass_;
  bool counts_iterations_;
};

}  // namespace dqmc
