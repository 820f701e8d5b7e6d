#include "core/run/simulation.hpp"

#include <utility>

#include "core/measure/row_kernels.hpp"
#include "core/results/spin_average.hpp"
#include "core/stats/mixing.hpp"

namespace dqmc {
namespace {

// No run's own seed has the highest bit.
std::uint64_t other_seed(std::uint64_t seed, std::size_t number) {
  constexpr std::uint64_t kGoldenRatio = 0x9E3779B97F4A7C15;
  return (seed + (number + 1) * kGoldenRatio) | std::uint64_t{1} << 63U;
}

}  // namespace

Simulation::Simulation(Backend& backend, RunRecord& record, const Ranks& ranks)
    : backend_(backend),
      record_(record),
      model_(record.config.model),
      ranks_(ranks),
      own_walkers_(ranks.walkers(record.walkers())),
      profile_(backend),
      chains_(chains_of({backend, profile_, ranks, own_walkers_.count, record.config.algorithm()},
                        record.config, own_walkers_.first, Bins::groups_for(record.walkers()))),
      ensemble_(ensemble_on(backend, ranks.all)),
      share_(device_share(backend, record.config)),
      scalars_(main_.observables().scalars()),
      scalar_offsets_(main_.observables().offsets_of_scalars()),
      kept_(main_.observables().offsets_of(record.observables)),
      scalars_of_record_(record.observables.scalars()),
      kept_scalars_(scalars_.offsets_of(scalars_of_record_)),
      keeps_all_(picks_all(main_.observables().measured_length(), kept_)),
      summary_(record.catalogue.summary()),
      watched_(record.observables.offsets_of(summary_)) {
  const RandomStream random = sweep_number(0).random;
  for (std::size_t k = 0; k < chains_.size(); ++k)
    chains_[k].start(record.state.fields[k], random_of_chains(random, k));
  set_mu(record.mu());
}

void Simulation::set_mu(double mu) {
  for (Chains& chains : chains_) chains.walkers().set_mu(mu);
}

void Simulation::store() {
  for (std::size_t k = 0; k < chains_.size(); ++k)
    chains_[k].walkers().store(record_.state.fields[k]);
  if (record_.config.run.fields_from.empty())
    walkers().count_into(record_.state.of<MomentCounts>());
  record_.device = backend_.description();
}

void Simulation::resume_warmup(Index warmup) {
  store();
  record_.change_warmup(warmup);
  record_.clear_statistics();
  shift_.reset();
  set_mu(record_.mu());
}

Sweep Simulation::sweep_number(Index number) const {
  const RunOptions& run = record_.config.run;
  return {{static_cast<std::uint64_t>(run.seed), static_cast<std::uint32_t>(number),
           static_cast<std::uint32_t>(own_walkers_.first)},
          run.warmup,
          record_.state};
}

RandomStream Simulation::random_of_chains(RandomStream random, std::size_t number) const {
  if (number == 0) return random;
  random.seed = other_seed(random.seed, number - 1);
  random.first_walker *= model_.companions.list[number - 1].replicas;
  return random;
}

Outcomes Simulation::advance_chains(const Sweep& sweep, Measuring what) {
  const bool measures_companions = what == Measuring::kEverything;
  std::vector all(chains_.size(), Outcomes(0));
  // A profile can time only one at once.
  ensemble_->each(std::ssize(chains_), profile_.is_enabled() ? 1 : share_, [&](Index k) {
    all[k] = chains_[k].advance({random_of_chains(sweep.random, k), sweep.warmup, sweep.state},
                                k == 0 || measures_companions ? what : Measuring::kNothing);
  });
  for (std::size_t k = 1; k < chains_.size(); ++k) {
    const Companion& companion = model_.companions.list[k - 1];
    for (Index chain = 0; const double error : all[k].of(kWrapError)) {
      double& largest = all.front()[kWrapError][chain++ / companion.replicas];
      largest = std::max(largest, error);
    }
    if (!measures_companions) continue;
    const Buffer<double>& rows = chains_[k].values().rows();
    backend_.for_elements(rows.size(),
                          CollectRows{rows.size() / own_walkers_.count, rows.data(),
                                      main_.values().output(companion.into).from(companion.first)});
  }
  return std::move(all.front());
}

Outcomes Simulation::advance(const Sweep& sweep, Measuring what) {
  Outcomes outcomes = advance_chains(sweep, what).gathered(ranks_.across_walkers);
  if (!sweep.is_warming() && ranks_.all.leads()) count(outcomes);
  return outcomes;
}

// Their random numbers are those of a further companion.
void Simulation::settle() {
  const int sweeps = std::exchange(record_.state.settling_sweeps, 0);
  for (int k = 0; k < sweeps; ++k) {
    Sweep sweep = sweep_number(k);
    sweep.random.seed = other_seed(sweep.random.seed, chains_.size() - 1);
    advance_chains(sweep, Measuring::kNothing);
  }
}

bool Simulation::watches(Index sweep) const {
  return sweep >= record_.config.run.warmup - record_.state.of<Steering>().watched_sweeps;
}

Measuring Simulation::measuring_in(Index sweep) const {
  using enum Measuring;
  const Config& config = record_.config;
  if (sweep >= config.run.warmup)
    return (sweep + 1 - config.run.warmup) % config.measure.every == 0 ? kEverything : kNothing;
  const DensityRound round = record_.density_round();
  if (watches(sweep) || (config.tunes_density() && round.probes_at(sweep))) return kEverything;
  return config.tunes_density() && round.phase(sweep) == DensityRound::kTuning ? kEqualTimes
                                                                               : kNothing;
}

double Simulation::sweep(const Outcomes& swaps) {
  settle();
  RunState& state = record_.state;
  const Measuring what = measuring_in(state.sweeps_done);
  const Sweep sweep = next_sweep();
  Outcomes outcomes = advance(sweep, what);
  for (const auto& [name, column] : swaps.columns()) outcomes[{name}] = column;
  for (const ChainPart* part : model_.sampler->parts())
    part->conclude(sweep, walkers().setting().algorithm, outcomes, state);
  if (what != Measuring::kNothing) keep_measurement(sweep, outcomes, what);
  ++state.sweeps_done;
  if (model_.tuned_density && sweep.is_warming()) {
    state.of<DensityProbe>().prepare(*model_.fermions, *model_.tuned_density,
                                     record_.density_round(), state.sweeps_done,
                                     state.of<DensityTuner>());
    set_mu(record_.mu());
  }
  return outcomes.mean(kAcceptance);
}

void Simulation::measure(const StoredField::Values& values) {
  const Index done = record_.state.sweeps_done + record_.config.measure.every;
  walkers().load(values);
  const Sweep sweep = sweep_number(done - 1);
  keep_measurement(sweep, advance(sweep, Measuring::kEverything), Measuring::kEverything);
  record_.state.sweeps_done = done;
}

void Simulation::count(const Outcomes& outcomes) {
  Diagnostics& diagnostics = record_.state.diagnostics;
  for (const double error : outcomes.of(kWrapError)) diagnostics.add_wrap_error(error);
  const std::vector<std::string> kinds = model_.sampler->move_names();
  for (std::size_t kind = 0; kind < kinds.size(); ++kind) {
    diagnostics.moves.proposed[kind] += outcomes.proposed(kinds[kind]);
    diagnostics.moves.accepted[kind] += outcomes.accepted(kinds[kind]);
  }
}

// Scalars travel walker by walker, so all that follows from them is the same on any number of
// ranks.
void Simulation::keep_measurement(const Sweep& sweep, const Outcomes& outcomes, Measuring what) {
  profile_.time("bins", [&] {
    if (!sweep.is_warming() && record_.config.measure.snapshots > 0) keep_snapshots();
    std::vector<double> samples =
        ranks_.across_walkers.gather_everywhere(ranks_.along_time.sum(main_.values().scalars()));
    const auto set = [&](const std::string& name, const std::vector<double>& column) {
      const Observable* statistic = scalars_.find(name);
      if (statistic == nullptr || statistic->sign_weighted) return;
      for (Index w = 0; w < record_.walkers(); ++w)
        samples[w * scalars_.measured_length() + statistic->offset] = column[w];
    };
    if (const auto weights = outcomes.of(kSampleWeight); !model_.fermions->has_phase)
      set("sign", weights.empty() ? std::vector(record_.walkers(), 1.0)
                                  : std::vector(weights.begin(), weights.end()));
    set("mu", std::vector(record_.walkers(), record_.mu()));
    for (const auto& [name, column] : outcomes.columns()) set(name, column);
    if (sweep.is_warming() && record_.config.tunes_density()) tune_density(samples);
    const std::span<double> sums =
        what == Measuring::kEverything ? group_sums(samples) : std::span<double>();
    if (sums.empty()) return;
    Bins& watched = record_.state.watched;
    if (!sweep.is_warming() && record_.measurements() == 0)
      watched = bins_for_mixing(record_.walkers(), watched.length());
    if (watches(sweep.random.sweep)) {
      std::vector<double> rows = picked(sums, record_.observables.measured_length(), watched_);
      if (averages_spins()) average_staggered_spins(summary_, rows);
      watched.add(rows);
    }
    sweep.is_warming() ? probe_density(sums) : add_to_bins(samples, sums);
  });
}

void Simulation::keep_snapshots() {
  auto& [labels, occupations] = main_.values().snapshots;
  const Snapshots all{ranks_.across_walkers.gather(labels),
                      ranks_.across_walkers.gather(occupations)};
  if (ranks_.all.leads()) record_.state.snapshots.add(record_.measurements(), all);
}

void Simulation::tune_density(const std::vector<double>& samples) {
  const auto mean_of = [&](const char* name) {
    double sum = 0;
    for (Index k = scalars_.find(name)->offset; k < std::ssize(samples);
         k += scalars_.measured_length())
      sum += samples[k];
    return sum / record_.walkers();
  };
  RunState& state = record_.state;
  const DensityTuner::Sample sample{mean_of("sign"), mean_of("density"), mean_of("number_squared")};
  const DensityRound round = record_.density_round();
  if (round.probes_at(state.sweeps_done)) {
    state.of<DensityProbe>().note(round.phase(state.sweeps_done), sample);
  } else if (round.phase(state.sweeps_done) == DensityRound::kTuning) {
    state.of<DensityTuner>().learn(*model_.fermions, model_.tuned_density.value_or(1), round.end,
                                   state.sweeps_done, sample);
  }
}

std::span<double> Simulation::group_sums(const std::vector<double>& samples) {
  const std::span<double> sums = main_.values().group_sums();
  ranks_.all.sum_to_leader(sums);
  if (!ranks_.all.leads()) return {};
  const Index row = main_.observables().measured_length();
  const Index length = scalars_.measured_length();
  const Index groups = Bins::groups_for(record_.walkers());
  for (Index w = 0; w < record_.walkers(); ++w) {
    for (Index k = 0; k < length; ++k) {
      double& sum = sums[w % groups * row + scalar_offsets_[k]];
      sum = (w < groups ? 0 : sum) + samples[w * length + k];
    }
  }
  if (keeps_all_) return sums;
  return kept_sums_ = picked(sums, row, kept_);
}

void Simulation::probe_density(std::span<const double> sums) {
  const DensityRound round = record_.density_round();
  const DensityRound::Phase phase = round.phase(record_.state.sweeps_done);
  if (!record_.config.tunes_density() || phase > DensityRound::kBelow) return;
  DensityProbe& probe = record_.state.of<DensityProbe>();
  std::vector<double>& total = phase == DensityRound::kAbove ? probe.rows_above : probe.rows_below;
  total.resize(sums.size());
  std::ranges::transform(total, sums, total.begin(), std::plus());
}

void Simulation::apply_symmetries(std::span<double> sums, std::span<double> scalars) {
  if (!model_.point_group || !record_.config.measure.symmetrize.value_or(true)) return;
  if (point_averages_.empty()) {
    const PointAverage all(record_.config.catalogue(), record_.observables, model_.point_group());
    point_averages_ = {all, all.part(record_.observables.offsets_of(scalars_of_record_))};
  }
  point_averages_.front().apply(sums);
  point_averages_.back().apply(scalars);
  if (!averages_spins()) return;
  average_spins(record_.observables, sums);
  average_spins(scalars_of_record_, scalars);
}

void Simulation::add_to_bins(const std::vector<double>& samples, std::span<double> sums) {
  if (!shift_) shift_.emplace(record_);
  std::vector<double> scalars = picked(samples, scalars_.measured_length(), kept_scalars_);
  shift_->apply_to_groups(sums);
  shift_->apply_to_scalars(scalars);
  apply_symmetries(sums, scalars);
  for (std::size_t first = 0; first < scalars.size(); first += kept_scalars_.size())
    record_.state.moments.add(std::span(scalars).subspan(first, kept_scalars_.size()));
  record_.state.bins.add(sums, scalars_.mean_weight() != nullptr);
}

}  // namespace dqmc
