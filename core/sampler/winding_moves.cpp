#include "core/sampler/winding_moves.hpp"

#include <fmt/format.h>

#include "core/sampler/trajectories.hpp"

namespace dqmc {

Update::Step WindingMoves::bind(Walkers& walkers) const {
  return [this, &place = walkers.setting(), maker = std::make_shared<MoveMaker>(walkers, 0)](
             const Sweep& sweep, Outcomes& outcomes) {
    const int attempts = count(place.algorithm, sweep.state);
    if (attempts == 0) return;
    place.profile.time("global moves", [&] {
      maker->begin(sweep.random);
      for (int attempt = 0; attempt < attempts; ++attempt) {
        const auto [accepted, trials] =
            maker->make({0, sweep.random, attempt, sweep.state.of<WindingTuner>().trials()});
        for (int w = 0; w < place.walkers; ++w) {
          outcomes.add_move(name_, w, accepted[w] != 0);
          outcomes[kLastingTrials][w] += accepted[w] * trials[w];
        }
      }
    });
  };
}

void WindingMoves::conclude(const Sweep& sweep, const Algorithm& algorithm,
                            const Outcomes& outcomes, ChainState& state) const {
  const int moves = count(algorithm, state);
  if (!sweep.is_warming() || moves == 0) return;
  state.of<WindingTuner>().learn(
      sweep.random.sweep, moves,
      static_cast<double>(outcomes.accepted(name_)) / static_cast<double>(outcomes.proposed(name_)),
      outcomes.mean(kLastingTrials));
  state.of<WindingTuner>().limit_trials(bonds_);
}

bool WindingMoves::is_settled(const Algorithm& algorithm, const ChainState& state,
                              int /*walkers*/) const {
  return count(algorithm, state) == 0 ||
         state.of<WindingTuner>().trials_made >= state.of<WindingTuner>().trials_to_settle(bonds_);
}

std::vector<StoredNumber> WindingMoves::stored(const Algorithm& /*algorithm*/,
                                               ChainState& state) const {
  WindingTuner& tuner = state.of<WindingTuner>();
  return {{"/state/windings/log_trials", &tuner.log_trials},
          {"/state/windings/rate", &tuner.rate},
          {"/state/windings/trials_made", &tuner.trials_made}};
}

std::vector<Figure> WindingMoves::figures(const Algorithm& algorithm,
                                          const ChainState& state) const {
  return {{"/diagnostics/global_moves", count(algorithm, state)},
          {"/diagnostics/winding_trials", state.of<WindingTuner>().trials()}};
}

void WindingMoves::warn_of_run(const JudgedRun& run, Warnings& warnings) const {
  if (count(run.algorithm, run.state) == 0) {
    warnings.push_back(
        fmt::format("{}: global moves are off, so the windings round tau may be stuck; set "
                    "sampler.global_moves",
                    run.name));
  } else if (run.state.of<TrajectoryCounts>().made > 0 &&
             !is_settled(run.algorithm, run.state, run.walkers)) {
    warnings.push_back(fmt::format(
        "{}: the warm-up had {:.0f}% of the global moves that the windings round tau need to "
        "settle, so results may be biased; leave out run.warmup, or raise it",
        run.name,
        100 * run.state.of<WindingTuner>().trials_made /
            run.state.of<WindingTuner>().trials_to_settle(bonds_)));
  }
}

}  // namespace dqmc
