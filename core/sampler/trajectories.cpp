#include "core/sampler/trajectories.hpp"

#include <fmt/format.h>

#include "core/field/continuous_values.hpp"
#include "core/sampler/hmc.hpp"

namespace dqmc {
namespace {

constexpr Column kHmcAcceptance{"hmc_acceptance"};
constexpr Column kExpMinusDeltaH{"hmc_exp_minus_dh"};
constexpr Column kImbalance{"hmc_imbalance"};
constexpr Column kIterations{"cr_iterations"};
constexpr Column kProbability{"probability"};
constexpr Column kHopeless{"hopeless"};
constexpr Column kAbandoned{"abandoned"};

}  // namespace

std::vector<Statistic> Trajectories::statistics() const {
  std::vector<Statistic> list{
      {kHmcAcceptance, "fraction of HMC trajectories accepted"},
      {kExpMinusDeltaH, "<exp(-dH)> over HMC trajectories; 1 in equilibrium"},
      {kImbalance, "<dH < 0 ? 1 : -exp(-dH)> over HMC trajectories; 0 in equilibrium"}};
  if (counts_iterations_)
    list.push_back({kIterations, "CR iterations for each solve of an HMC trajectory"});
  return list;
}

Update::Step Trajectories::bind(Walkers& walkers) const {
  const WalkerSetting& setting = walkers.setting();
  ContinuousValues& field = walkers.continuous(number_);
  const auto hmc = std::make_shared<Hmc>(
      setting.backend, field.own_action(),
      walkers.weight_of(number_, setting.algorithm.sampler.has_exact_forces()), setting.walkers,
      field.length());
  return [&setting, &field, hmc](const Sweep& sweep, Outcomes& outcomes) {
    constexpr double kHopelessError = 10;
    // Rounding has a sign of its own.
    constexpr double kOfExactMotion = 1e-7;
    std::ignore = outcomes[kImbalance];
    std::vector<Trajectory> trajectories;
    setting.profile.time("HMC forces and updates", [&] {
      const Schedule schedule = sweep.state.of<StepTuner>().schedule(setting.algorithm.sampler);
      trajectories =
          hmc->update(sweep.random, schedule, field.values_to_change(), sweep.is_warming());
    });
    for (std::size_t w = 0; w < trajectories.size(); ++w) {
      const Trajectory& trajectory = trajectories[w];
      outcomes[kAcceptance][w] = outcomes[kHmcAcceptance][w] = trajectory.accepted ? 1 : 0;
      outcomes[kExpMinusDeltaH][w] = std::exp(-trajectory.delta_h);
      if (std::abs(trajectory.delta_h) > kOfExactMotion)
        outcomes[kImbalance][w] = trajectory.delta_h < 0 ? 1 : -chance_after(trajectory.delta_h);
      outcomes[kIterations][w] = trajectory.iterations;
      outcomes[kFermionAction][w] = trajectory.fermion_action;
      outcomes[kProbability][w] = chance_after(trajectory.integration_error);
      outcomes[kHopeless][w] = trajectory.integration_error > kHopelessError ? 1 : 0;
      outcomes[kAbandoned][w] = trajectory.abandoned ? 1 : 0;
    }
  };
}

// A trajectory that runs into a zero of det M fails by far, and at any step. So once the step is
// much shorter than the volume asks for, it stops shrinking while fewer than half fail like that.
void Trajectories::conclude(const Sweep& sweep, const Algorithm& algorithm,
                            const Outcomes& outcomes, ChainState& state) const {
  constexpr double kShrunk = 5;
  constexpr double kPardon = 2 * StepTuner::kTargetAcceptance - 1;
  if (StepTuner& tuner = state.of<StepTuner>(); sweep.is_warming()) {
    const bool is_short = tuner.log_step < first_guess_.log_step - std::log(kShrunk);
    tuner.learn(algorithm.sampler, sweep.random.sweep, sweep.warmup,
                outcomes.mean(kProbability) + (is_short ? kPardon * outcomes.mean(kHopeless) : 0));
    return;
  }
  state.of<TrajectoryCounts>().made += std::ssize(outcomes.of(kAbandoned));
  state.of<TrajectoryCounts>().abandoned += std::llround(outcomes.sum(kAbandoned));
}

// The step is averaged over the second half, for whose past sweeps the present step stands.
void Trajectories::change_warmup(Index done, Index warmup, ChainState& state) const {
  StepTuner& tuner = state.of<StepTuner>();
  tuner.log_step_sum = tuner.log_step * static_cast<double>(std::max<Index>(done - warmup / 2, 0));
}

std::vector<StoredNumber> Trajectories::stored(const Algorithm& /*algorithm*/,
                                               ChainState& state) const {
  return {{"/state/log_step", &state.of<StepTuner>().log_step},
          {"/state/log_step_sum", &state.of<StepTuner>().log_step_sum},
          {"/diagnostics/trajectories", &state.of<TrajectoryCounts>().made, true},
          {"/diagnostics/abandoned_trajectories", &state.of<TrajectoryCounts>().abandoned, true}};
}

std::vector<Figure> Trajectories::figures(const Algorithm& algorithm,
                                          const ChainState& state) const {
  const Schedule schedule = state.of<StepTuner>().schedule(algorithm.sampler);
  return {{"/diagnostics/hmc_steps", schedule.steps}, {"/diagnostics/hmc_step", schedule.step}};
}

void Trajectories::warn_of_run(const JudgedRun& run, Warnings& warnings) const {
  constexpr std::int64_t kRare = 1000;
  const auto [made, abandoned] = run.state.of<TrajectoryCounts>();
  if (abandoned * kRare <= made) return;
  warnings.push_back(fmt::format(
      "{}: {} of {} trajectories were rejected because CR failed next to a zero of det M; raise "
      "solver.max_iterations or loosen solver.tolerance",
      run.name, abandoned, made));
}

void Trajectories::warn_of_means(const EstimateOf& estimate, Warnings& warnings) const {
  constexpr double kLow = 0.4;
  if (const auto acceptance = estimate("hmc_acceptance"); acceptance && acceptance->mean < kLow) {
    warnings.push_back(fmt::format(
        "the HMC acceptance is only {:.2f}; raise run.warmup or sampler.steps", acceptance->mean));
  }
  // Not ⟨e^−ΔH⟩: near zeros of det M its mean rests on trajectories too rare to be seen.
  if (const auto imbalance = estimate("hmc_imbalance");
      imbalance && std::abs(imbalance->mean) > 5 * imbalance->error + 0.01) {
    warnings.push_back(
        fmt::format("hmc_imbalance is {:.3g} +- {:.2g}, not 0: the walkers are not in equilibrium; "
                    "raise run.warmup",
                    imbalance->mean, imbalance->error));
  }
}

}  // namespace dqmc
