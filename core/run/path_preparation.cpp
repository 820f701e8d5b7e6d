#include "core/run/path_preparation.hpp"

#include <algorithm>
#include <cmath>
#include <tuple>

#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/models/search/kept_spin.hpp"
#include "core/models/search/matched_state.hpp"
#include "core/models/search/ordered_states.hpp"
#include "core/path/path_sampler.hpp"
#include "core/path/populations.hpp"
#include "core/run/deadline.hpp"
#include "core/run/plan.hpp"
#include "core/run/simulation.hpp"
#include "core/run/trial_projections.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {
namespace {

// A short run that measures little but the energy. Times are in units of 1/t.
struct Pilot {
  Pilot(Backend& backend, Config of_run, const std::optional<ChosenTrial>& trial,
        double release = 0, Index sweeps = 6)
      : config(std::move(of_run)) {
    constexpr double kWindow = 0.5;
    constexpr double kStepTimesEnergy = 0.4;
    constexpr int kFewestMembers = 32;
    constexpr Index kWarmup = 2;
    constexpr int kWindowsBack = 4;
    const Fermions& fermions = config.fermions();
    const double unit = energy_unit(fermions);
    const double energy = std::max(4 * unit, fermions.largest_coupling());
    const auto slices = static_cast<int>(std::ceil(kWindow / unit * energy / kStepTimesEnergy));
    const auto take_trial = [&](int back) {
      config.time = {kWindow / unit / slices, slices + 2 * back, back};
      config.choose_trial(trial);
    };
    config.limits = {};
    config.sampler.release = release / unit;
    config.sampler.is_pilot = true;
    config.measure = {.time_displaced = false};
    config.run = {.walkers = kUsualPopulations, .warmup = kWarmup, .sweeps = sweeps};
    take_trial(kWindowsBack * slices);
    // An order across z soon fades in a back-propagation.
    if (config.fermions().sectors.front().keeps_spin) take_trial(1);
    const int members = std::max(population_for(config.fermions()) / 2, kFewestMembers);
    config.sampler.population = members;
    RunRecord record = plan_run(backend, config);
    Simulation simulation(backend, record);
    auto& populations = dynamic_cast<Populations&>(*simulation.walkers().contents());
    while (!record.is_finished()) {
      if (Deadline::was_signalled()) throw StoppedInSearch();
      if (record.state.sweeps_done == kWarmup) populations.collect_density();
      simulation.sweep();
    }
    density = populations.density();
    const Estimates estimates = estimate(record.observables, {{record.state.bins}});
    const Means mean(record.observables, estimates.mean);
    found = {mean["internal_energy"][0],
             Means(record.observables, estimates.error)["internal_energy"][0]};
    variance_rate = members * mean[kWeightVariance.name][0] /
                    (sweeps_in_memory(config.fermions()) * kWindow / unit);
    longest_release = time_of_poor_sign(mean["release_time"], mean["sign_in_release"]);
  }

  [[nodiscard]] std::optional<ChosenTrial> improved() const {
    const auto trial = state_like(config.model_input(), config.fermions(), density);
    return trial || config.chosen_trial() == nullptr ? trial : *config.chosen_trial();
  }

  [[nodiscard]] bool is_below(const Pilot& other, double errors) const {
    return found.mean + errors * std::hypot(found.error, other.found.error) < other.found.mean;
  }

  Config config;
  Estimate found{};  // the energy
  std::vector<std::vector<Complex>> density;
  double variance_rate;
  double longest_release;

 private:
  // Between two points it falls exponentially.
  static double time_of_poor_sign(std::span<const double> times, std::span<const double> signs) {
    constexpr double kPoorSign = 0.4;
    constexpr double kUnknownSign = 0.02;
    for (std::size_t k = 1; k < times.size(); ++k) {
      if (signs[k] >= kPoorSign) continue;
      return std::lerp(times[k - 1], times[k],
                       std::log(signs[k - 1] / kPoorSign) /
                           std::log(signs[k - 1] / std::fmax(signs[k], kUnknownSign)));
    }
    return times.back();
  }
};

bool can_measure_with(Config config, const ChosenTrial& trial) {
  try {
    config.choose_trial(trial);
    std::ignore = config.catalogue();
    return true;
  } catch (const Refusal&) {
    return false;
  }
}

}  // namespace

// A constrained energy is no upper bound, but between orders it is the best guide that there is.
// The starts are in the order of their promise, so a later one must win clearly.
std::optional<ChosenTrial> self_consistent_trial(Backend& backend, const Config& config) {
  constexpr int kFurtherRounds = 1;
  // In errors. A wrong sector misses the ground state, while another order changes only the bias.
  constexpr double kClearly = 2;
  constexpr double kBeyondDoubt = 3.5;
  tell("{}: looking for a self-consistent trial state", config.output.string());
  std::vector<std::optional<ChosenTrial>> starts;
  for (ChosenTrial& state : ordered_states(config.model_input(), config.fermions()))
    starts.emplace_back(std::move(state));
  starts.emplace_back();
  Pilot best(backend, config, starts.front());
  const auto wins = [&](const std::optional<ChosenTrial>& start, double errors) {
    Pilot own(backend, config, start);
    if (!own.is_below(best, errors)) return false;
    best = std::move(own);
    return true;
  };
  for (const auto& start : std::span(starts).subspan(1)) wins(start, kBeyondDoubt);
  const auto sector_wins = [&](const ChosenTrial& other) { return wins(other, kClearly); };
  // A copy, since a winner takes its place.
  if (const ChosenTrial* leader = best.config.chosen_trial())
    offer_other_spins(config.model_input(), ChosenTrial(*leader), sector_wins);
  offer_other_sectors(config.model_input(), config.fermions(), sector_wins);
  for (int round = 0; round < kFurtherRounds; ++round) best = {backend, config, best.improved()};
  std::optional<ChosenTrial> found = best.improved();
  if (!found || config.sampler.trial_axis == TrialAxis::kZ) return found;
  // An order across the fields leaves less bias, but has no overlap with a state of odd spin.
  const std::optional<ChosenTrial> turned = turned_into_plane(config.model_input(), *found);
  const bool takes_it = turned && can_measure_with(config, *turned) &&
                        !best.is_below({backend, config, turned}, kBeyondDoubt);
  return takes_it ? turned : found;
}

void survey_path(Backend& backend, RunRecord& record) {
  constexpr double kLongestRelease = 2;
  // A run's cost follows the variance that they find, to about a fifth.
  constexpr Index kSweeps = 18;
  Config& config = record.config;
  const SamplerOptions& asked = record.requested.sampler;
  const bool finds_release = !asked.release && config.model.sampler->is_constrained();
  config.sampler.release = asked.release.value_or(0);
  if (asked.population && !finds_release) return;
  const ChosenTrial* trial = config.chosen_trial();
  const Pilot pilot(backend, config, trial != nullptr ? std::optional(*trial) : std::nullopt,
                    finds_release ? kLongestRelease : 0, kSweeps);
  const Index busy =
      backend.uses_host_memory() ? 0 : backend.saturating_matrices(config.fermions().modes());
  record.state.of<PathSurvey>() = {pilot.variance_rate, ceil_div(busy, kUsualPopulations)};
  if (finds_release)
    config.sampler.release =
        std::max(std::round(pilot.longest_release / config.time.dtau), 1.0) * config.time.dtau;
}

void size_path(RunRecord& record, const RunRecord& surveyed) {
  const auto [variance_rate, least] = record.state.of<PathSurvey>() =
      surveyed.state.of<PathSurvey>();
  Config& config = record.config;
  config.sampler.release = surveyed.config.sampler.release;
  const int wanted = std::max(
      {population_for(config.fermions(), variance_rate), static_cast<int>(least), kUsualMembers});
  config.sampler.population = record.requested.sampler.population.value_or(
      std::min(wanted, kMostWalkers / record.walkers()));
}

}  // namespace dqmc
