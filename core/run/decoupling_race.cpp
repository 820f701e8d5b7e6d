#include "core/run/decoupling_race.hpp"

#include <cmath>

namespace dqmc {
namespace {

// The trials take at most about this share of the work to the targets.
constexpr double kShareOfTrials = 1.0 / 8;

// Saved fields, a ladder and a trial state that a search has found all belong to one decoupling.
std::vector<DecouplingChoice> choices_of(const RunRecord& step) {
  const Config& config = step.config;
  const RunOptions& run = step.requested.run;
  if (!config.model.decouplings || run.target_error.empty() || !run.automatic_sweeps ||
      !run.automatic_warmup || run.save_fields > 0 || run.replica || !run.start_from.empty() ||
      config.chosen_trial() != nullptr || config.measure.needs_companions())
    return {};
  return config.model.decouplings(step.requested.sampler.decoupling);
}

Course to_next(DecouplingRace race, Index choices) {
  if (++race.current < choices) {
    return {{.refinement = Refinement::kDecoupling, .race = race},
            "the targets are far off, so the run tries the noise of another decoupling"};
  }
  return {{.refinement = Refinement::kDecoupling,
           .race = {.current = race.best, .best = race.best, .is_over = 1}},
          "an earlier decoupling reaches the targets sooner, so the run begins again with it"};
}

}  // namespace

// Noise makes one of several estimates too small, so a later decoupling must win clearly.
std::optional<Course> course_of_race(const RunRecord& step, double sweeps) {
  constexpr double kClearly = 2;
  DecouplingRace race = step.state.of<DecouplingRace>();
  const auto done = static_cast<double>(step.state.sweeps_done);
  if (race.is_over != 0 ||
      (!race.is_on() && !(kShareOfTrials * sweeps >= done && std::isfinite(sweeps))))
    return std::nullopt;
  const std::vector<DecouplingChoice> choices = choices_of(step);
  if (race.current >= std::ssize(choices) || choices.size() < 2) return std::nullopt;
  const double cost = step.walkers() * choices[race.current].cost;
  const double work = cost * sweeps;
  if (!race.is_on()) {
    double trials = 0;
    for (const DecouplingChoice& choice : choices) trials += step.walkers() * choice.cost * done;
    if (trials > kShareOfTrials * work) return std::nullopt;
  } else if (!(kClearly * (work - cost * static_cast<double>(step.sweeps_after_warmup())) <
               race.least_work)) {
    return to_next(race, std::ssize(choices));
  } else if (race.current + 1 == std::ssize(choices) || cost * done > kShareOfTrials * work) {
    return std::nullopt;
  }
  return to_next({race.current, race.current, work}, std::ssize(choices));
}

std::optional<Course> end_of_slow_trial(const RunRecord& step, Index warmup) {
  const DecouplingRace& race = step.state.of<DecouplingRace>();
  if (!race.is_on()) return std::nullopt;
  const std::vector<DecouplingChoice> choices = choices_of(step);
  if (race.current >= std::ssize(choices) ||
      step.walkers() * choices[race.current].cost * static_cast<double>(warmup) <
          kShareOfTrials * race.least_work)
    return std::nullopt;
  return to_next(race, std::ssize(choices));
}

DecouplingOptions decoupling_options(const RunRecord& step, Index number) {
  return choices_of(step).at(number).options;
}

}  // namespace dqmc
