#include "core/sampler/winding_moves.hpp"

#include <fmt/format.h>

#include "core/sampler/patch_walkers.hpp"
#include "core/sampler/trajectories.hpp"

namespace dqmc {

// The rounds of a move may take twice as long as its test. Small matrices are slower for their
// size.
WindingMoves::WindingMoves(const Fermions& fermions, const ContinuousField& field)
    : name_(field.moves.front().name), patches_(field.patches), places_{field.components} {
  if (!patches_) return;
  const double ratio = static_cast<double>(fermions.modes()) / patches_->fermions->modes();
  places_.patches = patches_->count;
  places_.most_rounds = static_cast<int>(
      std::clamp<double>(2 * std::pow(ratio, 2.5) / patches_->count, 1, PatchWalkers::kMostRounds));
}

Update::Step WindingMoves::bind(Walkers& walkers) const {
  return [this, &place = walkers.setting(), maker = std::make_shared<MoveMaker>(walkers, 0),
          pieces = patches_ ? std::make_shared<PatchWalkers>(walkers, *patches_) : nullptr](
             const Sweep& sweep, Outcomes& outcomes) {
    const int attempts = count(place.algorithm, sweep.state);
    if (attempts == 0) return;
    const WindingTuner& tuner = sweep.state.of<WindingTuner>();
    place.profile.time("global moves", [&] {
      maker->begin(sweep.random);
      for (int attempt = 0; attempt < attempts; ++attempt) {
        const MoveRequest move{0, sweep.random, attempt, tuner.trials()};
        const auto by_patches = [&](Buffer<double>& proposal) {
          return pieces->propose(sweep, move, tuner.rounds(), proposal, outcomes[kAcceptedRounds]);
        };
        const auto [accepted, trials] = pieces ? maker->make(move, by_patches) : maker->make(move);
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
  const double acceptance =
      static_cast<double>(outcomes.accepted(name_)) / static_cast<double>(outcomes.proposed(name_));
  state.of<WindingTuner>().learn(
      sweep.random.sweep, places_,
      {moves, acceptance, patches_ ? outcomes.mean(kAcceptedRounds) / moves : acceptance,
       outcomes.mean(kLastingTrials)});
}

bool WindingMoves::is_settled(const Algorithm& algorithm, const ChainState& state,
                              int /*walkers*/) const {
  return count(algorithm, state) == 0 ||
         state.of<WindingTuner>().trials_made >= state.of<WindingTuner>().trials_to_settle(places_);
}

std::vector<StoredNumber> WindingMoves::stored(const Algorithm& /*algorithm*/,
                                               ChainState& state) const {
  WindingTuner& tuner = state.of<WindingTuner>();
  std::vector<StoredNumber> numbers{{"/state/windings/log_trials", &tuner.log_trials},
                                    {"/state/windings/rate", &tuner.rate},
                                    {"/state/windings/trials_made", &tuner.trials_made}};
  if (patches_) numbers.push_back({"/state/windings/log_rounds", &tuner.log_rounds, false, 3});
  return numbers;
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
            run.state.of<WindingTuner>().trials_to_settle(places_)));
  }
}

}  // namespace dqmc
