#include "core/run/steering.hpp"

#include <fmt/format.h>

#include "core/results/density_shift.hpp"
#include "core/results/limits.hpp"
#include "core/results/spin_average.hpp"
#include "core/run/decoupling_race.hpp"
#include "core/run/run_length.hpp"
#include "core/stats/mixing.hpp"

namespace dqmc {
namespace {

// The next round watches twice as many sweeps.
Course longer_warmup(const RunRecord& step, const std::string& cause) {
  const Index watched = step.state.of<Steering>().watched_sweeps;
  const Index round = step.config.tunes_density()
                          ? std::max(40 * watched / 3, DensityRound::kShortestWithProbes)
                          : std::max(2 * watched, kFirstLook);
  const Index warmup = step.state.sweeps_done + std::max(round, step.sweeps_after_warmup() / 2);
  return {{.warmup = warmup},
          fmt::format("{}, so the warm-up goes on to {} sweeps", cause, warmup)};
}

// A false alarm costs little at the end of a warm-up, but more with each measurement that it would
// drop, and after the longest warm-up it would stay as a warning.
MixingTolerance tolerance_of(const RunRecord& step) {
  const auto warmup =
      static_cast<double>(step.config.run.warmup + step.config.model.sampler->head_start());
  if (const auto measured = static_cast<double>(step.sweeps_after_warmup()); measured > 0) {
    const double margin = std::clamp(3.5 + std::log2(measured / warmup) / 2, 3.5, 5.5);
    return {warmup / 4 / step.config.measure.every, margin, margin + 1};
  }
  const double longest = static_cast<double>(step.state.of<Steering>().watched_sweeps) / 3;
  return warmup < kLongestWarmup ? MixingTolerance{longest, 2, 3.2}
                                 : MixingTolerance{longest, 2.5, 4.5};
}

std::optional<std::string> unsettled_in(const RunRecord& step) {
  return unsettled_observable(step.catalogue.summary(), step.state.watched, tolerance_of(step));
}

bool is_time_to_steer(const RunRecord& step) {
  return step.config.run.fields_from.empty() &&
         (step.state.sweeps_done == step.config.run.warmup || is_time_to_look(step));
}

// Why the warm-up is too short.
std::optional<std::string> lack_of_warmup(const RunRecord& step) {
  const Config& config = step.config;
  const bool is_measuring = step.sweeps_after_warmup() > 0;
  if (const auto slow = unsettled_in(step)) return *slow + " has not settled";
  if (is_measuring && config.tunes_density() && missed_density(step, 0.5))
    return "a run so long needs a more precise mu";
  for (const ChainPart* part : config.model.sampler->parts()) {
    if (!is_measuring && !part->is_settled(config.algorithm(), step.state, step.walkers()))
      return "the field has not settled";
  }
  return std::nullopt;
}

// The measurements after the longest warm-up are too short to show what it has shown.
std::optional<Course> course_of_warmup(const RunRecord& step) {
  const Index warmup = step.config.run.warmup;
  const Index measured = step.sweeps_after_warmup();
  // Walkers that the longest one has not settled would only drop each further stretch too.
  const bool may_grow = warmup < kLongestWarmup ||
                        (warmup < measured && step.state.of<Steering>().stays_on_grids == 0);
  if (!step.requested.run.automatic_warmup || (!may_grow && measured > 0)) return std::nullopt;
  const std::optional<std::string> cause = lack_of_warmup(step);
  if (!cause) return std::nullopt;
  if (may_grow) return longer_warmup(step, *cause);
  return Course{.doubt = fmt::format("{} in a warm-up of {} sweeps, so means may be biased; raise "
                                     "sampler.global_moves or run.warmup",
                                     *cause, warmup)};
}

// A small system knows what its projection leaves of excited states.
bool has_excited_states(const RunRecord& scalars, const Analysis& analysis) {
  constexpr double kNegligible = 1e-5;
  const auto [energy, enough_theta] = scalars.state.of<ProjectionRemainder>();
  const Means error(analysis.observables, analysis.estimates.error);
  return std::isfinite(enough_theta) &&
         energy > std::max(kNegligible, error["internal_energy"][0] / 3);
}

bool has_coarse_integral(const RunRecord& scalars) {
  constexpr double kNegligible = 1e-5;
  const RunRecord& step = scalars.main_steps().back();
  const Observable* integral = step.observables.find("free_energy");
  if (integral == nullptr || step.requested.measure.couplings ||
      step.observables.find("coupling_energy")->size() >= kMostCouplings)
    return false;
  const Estimates estimates = estimate(step.observables, {{step.state.bins}});
  return std::abs(estimates.remainder[integral->offset]) >
         std::max(kNegligible, estimates.statistical_error(integral->offset));
}

// With a poor sign nothing can be told, and a longer projection would only make it worse.
std::optional<Course> course_of_grids(const RunRecord& scalars, const Analysis& analysis) {
  constexpr int kMostRefinements = 7;
  constexpr double kSignificant = 3.5;
  const Config& config = scalars.config;
  const Index sign = analysis.observables.find("sign")->offset;
  const Steering& steering = scalars.state.of<Steering>();
  if (steering.stays_on_grids != 0 || steering.refinements >= kMostRefinements ||
      !(analysis.estimates.mean[sign] > 10 * analysis.estimates.error[sign]))
    return std::nullopt;
  if (has_coarse_integral(scalars)) {
    return Course{{.refinement = Refinement::kCouplings},
                  "the integral over the coupling is too coarse, so the run begins again with "
                  "twice the nodes"};
  }
  if (2 * scalars.main_steps().back().config.time.ltrot > kMostSlices) return std::nullopt;
  std::optional<std::string> changing = scalar_with_short_theta(scalars, kSignificant);
  if (!changing && config.limits.theta && has_excited_states(scalars, analysis))
    changing = "internal_energy";
  if (changing) {
    return Course{
        {.refinement = Refinement::kTheta},
        fmt::format("{} still depends on theta, so the run begins again with theta = {:.4g}",
                    *changing, 2 * config.time.theta())};
  }
  if (const auto bent = scalar_with_coarse_steps(scalars)) {
    return Course{{.refinement = Refinement::kSteps},
                  fmt::format("the steps are too long for the error bar of {}, so the run begins "
                              "again from dtau = {:.4g}",
                              *bent, config.time.dtau / 2)};
  }
  return std::nullopt;
}

// A fuller device is faster: a sweep takes as long as if it had a sixth of a full one more. That
// pays if it makes up for the measurements that are dropped. Walker w is in group w mod 32, so
// copies stay in the block of their original.
int walkers_for(const RunRecord& step, Index sweeps) {
  constexpr Index kGroups = 32;
  constexpr double kClearGain = 0.7;
  const Index most = step.state.of<Steering>().most_walkers;
  // Copies need a while to part.
  const Index shortest =
      std::max(step.config.run.warmup, 2 * kFirstLook * step.config.measure.every);
  const Index walkers = std::min(most, sweeps / shortest * step.walkers());
  if (step.walkers() % kGroups != 0 || walkers <= step.walkers()) return 0;
  const auto time = [&](Index samples, Index count) {
    return static_cast<double>(samples) *
           (1 + static_cast<double>(most) / 6 / static_cast<double>(count));
  };
  const Index left = (sweeps - step.sweeps_after_warmup()) * step.walkers();
  return time(sweeps * step.walkers(), walkers) < kClearGain * time(left, step.walkers())
             ? static_cast<int>(walkers)
             : 0;
}

}  // namespace

bool has_slow_spins(const std::vector<const RunRecord*>& runs) {
  return std::ranges::any_of(runs, [](const RunRecord* run) {
    return std::ranges::any_of(run->sampled(), [](const RunRecord& step) {
      return is_time_to_steer(step) &&
             should_average_spins(step, [&] { return unsettled_in(step); });
    });
  });
}

Course steer(const std::vector<const RunRecord*>& runs) {
  const RunRecord& first = runs.front()->sampled().front();
  const bool ends_warmup = first.state.sweeps_done == first.config.run.warmup;
  if (!is_time_to_steer(first)) return {};
  for (const RunRecord* run : runs) {
    for (const RunRecord& step : run->sampled()) {
      if (std::optional<Course> course = course_of_warmup(step))
        return end_of_slow_trial(first, course->turn.warmup).value_or(*course);
    }
  }
  if (ends_warmup || !(first.requested.run.finds_its_length() || !runs.front()->steps.empty() ||
                       first.config.measure.thermodynamics))
    return {};
  Course course;
  for (const RunRecord* run : runs) {
    const RunRecord scalars = scalars_of(*run);
    const Analysis analysis = analyze(scalars);
    if (std::optional<Course> finer = course_of_grids(scalars, analysis)) return *finer;
    Outlook outlook = outlook_of(scalars, analysis);
    if (std::optional<Course> other = course_of_race(first, outlook.needed)) return *other;
    if (outlook.sweeps > course.sweeps)
      course = {.sweeps = outlook.sweeps, .status = std::move(outlook.status)};
  }
  course.turn.walkers = walkers_for(first, course.sweeps.value_or(0));
  if (course.turn.walkers > 0)
    course.reason = fmt::format("the run goes on with {} walkers", course.turn.walkers);
  return course;
}

}  // namespace dqmc
