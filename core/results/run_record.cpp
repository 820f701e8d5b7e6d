#include "core/results/run_record.hpp"

#include "core/measure/window_drift.hpp"
#include "core/results/limits.hpp"
#include "core/stats/mixing.hpp"
#include "core/stats/weighted_bins.hpp"

namespace dqmc {

std::vector<StoredNumber> stored_numbers(const Config& config, ChainState& state) {
  std::vector<StoredNumber> numbers;
  if (config.tunes_density()) {
    DensityTuner& tuner = state.of<DensityTuner>();
    numbers = {{"/state/density_tuner/mu", &tuner.mu},
               {"/state/density_tuner/weight_sum", &tuner.weight_sum},
               {"/state/density_tuner/mu_sum", &tuner.mu_sum},
               {"/state/density_tuner/mu_squared_sum", &tuner.mu_squared_sum},
               {"/state/density_tuner/density_sum", &tuner.density_sum},
               {"/state/density_tuner/number_squared_sum", &tuner.number_squared_sum}};
    DensityProbe& probe = state.of<DensityProbe>();
    const auto list = [](std::vector<double>& values) {
      return StoredNumber::List<double>{&values, StoredNumber::List<double>::kAnyLength};
    };
    numbers.insert(numbers.end(),
                   {{"/state/density_tuner/centre", &probe.centre, false, 3},
                    {"/state/density_tuner/step", &probe.step, false, 3},
                    {"/state/density_tuner/spread", &probe.spread, false, 3},
                    {"/state/density_tuner/sums", list(probe.sums), false, 3},
                    {"/state/density_tuner/rows_above", list(probe.rows_above), false, 3},
                    {"/state/density_tuner/rows_below", list(probe.rows_below), false, 3}});
  }
  auto& [round_start, watched_sweeps, most_walkers, refinements, stays_on_grids, averages_spins] =
      state.of<Steering>();
  auto& [current, best, least_work, is_over] = state.of<DecouplingRace>();
  numbers.insert(numbers.end(), {{"/state/steering/round_start", &round_start, false, 3},
                                 {"/state/steering/watched_sweeps", &watched_sweeps, false, 3},
                                 {"/state/steering/most_walkers", &most_walkers, false, 3},
                                 {"/state/steering/refinements", &refinements, false, 3},
                                 {"/state/steering/stays_on_grids", &stays_on_grids, false, 3},
                                 {"/state/steering/averages_spins", &averages_spins, false, 3},
                                 {"/state/steering/decoupling", &current, false, 3},
                                 {"/state/steering/best_decoupling", &best, false, 3},
                                 {"/state/steering/least_work", &least_work, false, 3},
                                 {"/state/steering/race_is_over", &is_over, false, 3}});
  if (!config.time.is_thermal()) {
    auto& [energy, enough_theta] = state.of<ProjectionRemainder>();
    numbers.push_back(
        {.path = "/diagnostics/projection_remainder", .place = &energy, .since_format = 3});
    numbers.push_back(
        {.path = "/diagnostics/enough_theta", .place = &enough_theta, .since_format = 3});
  }
  for (const ChainPart* part : config.model.sampler->parts())
    std::ranges::copy(part->stored(config.algorithm(), state), std::back_inserter(numbers));
  return numbers;
}

void RunRecord::clear_statistics() {
  const std::vector<std::int64_t> none(config.model.sampler->move_names().size());
  state.diagnostics = {.moves = {none, none}};
  for (const StoredNumber& number : stored_numbers(config, state)) {
    if (!number.is_count) continue;
    if (const auto* list = std::get_if<StoredNumber::List<std::int64_t>>(&number.place)) {
      list->values->clear();
    } else {
      *std::get<std::int64_t*>(number.place) = 0;
    }
  }
  const Index length = observables.measured_length();
  state.bins = Bins(walkers(), length, Bins::most_rows_for(walkers(), length, config.run.bins));
  state.moments = SampleMoments(observables.scalars().measured_length());
  state.snapshots = {};
  state.watched = bins_for_mixing(walkers(), catalogue.summary().measured_length());
}

void RunRecord::change_warmup(Index warmup) {
  config.run.warmup = warmup;
  for (const ChainPart* part : config.model.sampler->parts())
    part->change_warmup(state.sweeps_done, warmup, state);
  Steering& steering = state.of<Steering>();
  steering.round_start = state.sweeps_done;
  if (steering.watched_sweeps > 0) {
    steering.watched_sweeps = config.tunes_density()
                                  ? std::max<Index>(density_round().last_probed_sweeps(), 1)
                                  : warmup - std::max(state.sweeps_done, warmup / 2);
  }
  // The probes have left a better μ than the sums from before them would give.
  if (state.of<DensityProbe>().step > 0) {
    state.of<DensityTuner>() = {is_at_density() ? mu() : state.of<DensityProbe>().centre};
    state.of<DensityProbe>() = {};
  }
}

// Only the leading rank has the request, so the others know an automatic one by what it watches.
void RunRecord::begin_automatic_warmup(Index warmup) {
  state.of<Steering>().watched_sweeps = warmup;
  change_warmup(warmup);
  config.run.warmup -= config.model.sampler->head_start();
}

bool is_always_analyzed(const Observable& observable) {
  return observable.axes.empty() || observable.name == kWindowDrift ||
         observable.name == kNetWindowDrift;
}

RunRecord scalars_of(const RunRecord& record) {
  RunRecord small;
  small.config = record.config;
  if (!record.steps.empty()) {
    for (const RunRecord& step : record.steps) small.steps.push_back(scalars_of(step));
    take_limit(small);
    return small;
  }
  small.requested = record.requested;
  small.catalogue = record.catalogue;
  small.observables = record.observables.needed_for(is_always_analyzed);
  small.notes = record.notes;
  RunState& state = small.state;
  static_cast<ChainState&>(state) = record.state;
  state.sweeps_done = record.state.sweeps_done;
  state.diagnostics = record.state.diagnostics;
  state.moments = record.state.moments;
  state.watched = record.state.watched;
  state.bins = record.state.bins.part(record.observables.offsets_of(small.observables));
  divide_sample_weights(small.observables, mean_sample_weight(small.observables, state.bins),
                        state.bins);
  return small;
}

}  // namespace dqmc
