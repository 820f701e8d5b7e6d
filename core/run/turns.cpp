#include "core/run/turns.hpp"

#include "core/results/limits.hpp"
#include "core/run/decoupling_race.hpp"
#include "core/run/plan.hpp"
#include "core/run/trial_projections.hpp"

namespace dqmc {
namespace {

RunRecord with_more_walkers(Backend& backend, Placement placement, RunRecord record, int walkers) {
  const Index done = record.sampled().front().state.sweeps_done;
  for (RunRecord& step : record.sampled()) {
    for (StoredField& field : step.state.fields) field.repeat(step.walkers(), walkers);
    step.config.run.walkers = walkers;
    step.config.run.warmup = done;
    step.clear_statistics();
  }
  record.config.run.walkers = walkers;
  fit_into_memory(backend, record, placement);
  return record;
}

Config refined(const RunRecord& record, Turn turn) {
  const Refinement refinement = turn.refinement;
  const RunRecord& first = record.sampled().front();
  Config config = first.requested;
  config.limits = record.config.limits;
  config.measure.couplings = first.config.measure.couplings;
  config.sampler.decoupling = refinement == Refinement::kDecoupling
                                  ? decoupling_options(first, turn.race.current)
                                  : first.config.sampler.decoupling;
  config.run.start_from.clear();
  config.source = first.config.source;
  TimeGrid& time = config.time;
  if (refinement == Refinement::kSteps) time = {time.dtau / 2, 2 * time.ltrot, 2 * time.projection};
  if (refinement == Refinement::kTheta)
    time = {time.dtau, time.ltrot + 2 * time.projection, 2 * time.projection};
  if (refinement == Refinement::kCouplings) {
    const Index nodes = first.observables.find("coupling_energy")->size();
    config.measure.couplings = std::min(static_cast<int>(2 * nodes), kMostCouplings);
  }
  config.choose_trial(std::nullopt);
  return config;
}

// Its walkers start afresh, since no field of the old grid is in equilibrium on the new one.
RunRecord begun_with_refinement(Backend& backend, Placement placement, const RunRecord& old,
                                Turn turn) {
  const bool is_racing = turn.refinement == Refinement::kDecoupling;
  const RunRecord& first = old.sampled().front();
  RunRecord record = plan_run(backend, refined(old, turn), placement, first.walkers());
  for (std::size_t k = 0; RunRecord& step : record.sampled()) {
    step.requested.measure.couplings = first.requested.measure.couplings;
    step.requested.run.start_from = first.requested.run.start_from;
    step.requested.sampler.decoupling = first.requested.sampler.decoupling;
    step.seconds = old.sampled()[k++].seconds;
    step.state.of<Steering>().most_walkers = first.state.of<Steering>().most_walkers;
    step.state.of<Steering>().refinements =
        first.state.of<Steering>().refinements + (is_racing ? 0 : 1);
    DecouplingRace& race = step.state.of<DecouplingRace>();
    race = is_racing ? turn.race : first.state.of<DecouplingRace>();
    // Work on other grids cannot be compared.
    if (!is_racing && race.is_on()) race.is_over = 1;
  }
  // Only a diagonalization has found something that depends on θ.
  if (first.state.of<ProjectionRemainder>().energy > 0) {
    choose_trial_state(backend, placement, record);
  } else {
    for (RunRecord& step : record.sampled()) take_trial_state(step, first);
    take_limit(record);
  }
  return record;
}

}  // namespace

RunRecord after_turn(Backend& backend, Placement placement, const RunRecord& record, Turn turn) {
  return turn.walkers > 0 ? with_more_walkers(backend, placement, record, turn.walkers)
                          : begun_with_refinement(backend, placement, record, turn);
}

void forgo_turn(RunRecord& record, Turn turn) {
  for (RunRecord& step : record.sampled()) {
    Steering& steering = step.state.of<Steering>();
    if (turn.walkers > 0) {
      steering.most_walkers = 0;
    } else if (turn.refinement == Refinement::kDecoupling) {
      step.state.of<DecouplingRace>().is_over = 1;
    } else {
      steering.stays_on_grids = 1;
    }
  }
}

}  // namespace dqmc
