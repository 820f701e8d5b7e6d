#include "core/sampler/exact_weight.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "core/field/continuous_values.hpp"
#include "core/field/discrete_kernels.hpp"
#include "core/stabilize/interval_tuner.hpp"

namespace dqmc {
namespace {

StackLayout layout_of(const Walkers& walkers, const ChainState& state, Stabilization method) {
  const StabilizationOptions& options = walkers.setting().algorithm.stabilization;
  return {method, state.of<IntervalTuner>().interval(options, walkers.fermions()),
          options.keep_every.value_or(1)};
}

}  // namespace

template <class Scalar>
ExactWeight<Scalar>::ExactWeight(Walkers& walkers)
    : walkers_(walkers),
      fermions_(walkers.fermions()),
      matrix_(walkers.setting().backend, fermions_.lattice, fermions_.time.dtau,
              fermions_.time.ltrot, walkers.count() * fermions_.matrices(), fermions_.layers),
      green_(
          walkers.setting().backend, walkers.setting().profile, matrix_,
          layout_of(walkers, {},
                    walkers.setting().algorithm.stabilization.method.value_or(Stabilization::kQr)),
          fermions_.trial, fermions_.time.projection),
      versions_(walkers.continuous_fields()),
      fixed_insertions_(walkers.setting().backend, 0) {
  Backend& backend = walkers.setting().backend;
  for (int k = 0; k < walkers.continuous_fields(); ++k)
    couplings_.push_back(
        walkers.continuous(k).kind().make_coupling({backend, fermions_, &matrix_}));
  if (!walkers.has_discrete()) return;
  discrete_.emplace(backend, fermions_, walkers.discrete(), matrix_);
  const DiscreteField& kind = walkers.discrete().kind();
  fixed_insertions_ = {backend, kind.insertions};
  green_.stack().insert({fixed_insertions_.data(),
                         static_cast<int>(kind.insertions.size()) / kind.insertion_lists,
                         kind.insertion_lists});
  if (walkers.insertions().size() == 0) return;
  bridge_.emplace(walkers.setting(), fermions_, walkers.insertions(), !couplings_.empty());
}

template <class Scalar>
FieldView<Scalar> ExactWeight<Scalar>::discrete_view() {
  return discrete_.value().view();  // NOLINT(*-unchecked-optional-access)
}

template <class Scalar>
const Scalar* ExactWeight<Scalar>::phases() {
  const Scalar* all = discrete_ ? discrete_->phases() : nullptr;
  if constexpr (kIsComplex<Scalar>) {
    for (int k = 0; k < std::ssize(couplings_); ++k)
      all = couplings_[k]->phases(walkers_.continuous(k).values().data(), all);
  }
  return all;
}

// The discrete field writes every factor, so the others follow it. Where τ is split, the other
// ranks expect to be asked for their slices each time.
template <class Scalar>
void ExactWeight<Scalar>::write(int field, const double* values) {
  bool all =
      std::exchange(mu_, walkers_.mu()) != mu_ || walkers_.setting().ranks.along_time.size() > 1;
  if (discrete_) {
    const std::uint64_t version = walkers_.discrete().version();
    all = std::exchange(discrete_version_, version) != version || all;
    if (all) {
      discrete_->write(mu_);
      if (bridge_) bridge_->write_spare_modes(matrix_);
      matrix_.note_change();
    }
  }
  for (int k = 0; k < std::ssize(couplings_); ++k) {
    ContinuousValues& own = walkers_.continuous(k);
    if (!all && k != field && versions_[k] == own.version()) continue;
    couplings_[k]->write(k == field ? values : own.whole(own.values()), mu_);
    versions_[k] = k == field ? 0 : own.version();
    matrix_.note_change();
  }
}

template <class Scalar>
void ExactWeight<Scalar>::begin(const Sweep& sweep, Stabilization method) {
  has_measured_ = has_surveyed_ = false;
  direction_ = sweep.random.sweep % 2 == 1 ? Direction::kDown : Direction::kUp;
  green_.stack().configure(layout_of(walkers_, sweep.state, method));
  if (!bridge_) return;
  bridge_->begin(sweep.state, green_.stack().segments());
  green_.stack().hold(bridge_->held());
}

template <class Scalar>
void ExactWeight<Scalar>::finish(const Sweep& sweep, Outcomes& outcomes) {
  if (bridge_ && bridge_->learns_in(sweep) && !has_surveyed_) {
    write();
    survey({sweep.random, sweep.warmup, sweep.state}, &outcomes);
  }
  // Trajectories wrap nothing, and the interval's tuner needs a wrap error.
  if (!discrete_ || !sweep.is_warming() || !outcomes.of(kWrapError).empty()) return;
  write();
  note(green_.run({}), outcomes);
}

template <class Scalar>
std::vector<double> ExactWeight<Scalar>::action_of(
    const std::vector<LogDeterminant<Scalar>>& determinants) {
  std::vector<double> actions(walkers_.count());
  for (Index w = 0; w < walkers_.count(); ++w) {
    for (const Sector& sector : fermions_.sectors)
      actions[w] -=
          sector.copies() * determinants[w * fermions_.matrices() + sector.matrix].log_abs;
  }
  return walkers_.setting().ranks.along_time.sum(std::move(actions));
}

template <class Scalar>
std::vector<double> ExactWeight<Scalar>::action() {
  write();
  return action_of(discrete_ ? green_.determinants_before(direction_) : green_.determinants());
}

template <class Scalar>
std::vector<double> ExactWeight<Scalar>::action_with(int field, const Buffer<double>& values) {
  write(field, walkers_.continuous(field).whole(values));
  return action_of(green_.determinants());
}

template <class Scalar>
void ExactWeight<Scalar>::gradient(int field, const double* values, double* out) {
  write(field, values);
  couplings_[field]->exact_gradient(green_.derivatives(), out);
}

template <class Scalar>
void ExactWeight<Scalar>::note(const std::vector<PassReport<Scalar>>& reports,
                               Outcomes& outcomes) const {
  std::vector<double>& errors = outcomes[kWrapError];
  std::vector<double>& spreads = outcomes[kQrSpread];
  const Index matrices = fermions_.matrices();
  for (Index m = 0; m < std::ssize(reports); ++m) {
    errors[m / matrices] = std::max(errors[m / matrices], reports[m].wrap_error);
    spreads[m / matrices] = std::max(spreads[m / matrices], reports[m].qr_spread);
  }
}

// Between two views that have a weight, only a pass that leaves the field alone is measured.
template <class Scalar>
void ExactWeight<Scalar>::show(const Sweep& sweep, GreenView<Scalar> view) {
  if (view.weight > 0) phases_ = phases();
  view.factors = phases_;
  sweep.observer(view);
}

// A time-displaced pass goes up, and can use the stack of one that goes down. It then measures
// everything, which keeps one sign for all. An insertion at either end needs both directions.
template <class Scalar>
void ExactWeight<Scalar>::update_slices(const Sweep& sweep, Pass<Scalar> pass, Outcomes& outcomes) {
  const bool measures = sweep.observer && !sweep.time_displaced && !has_measured_ &&
                        (!bridge_ || BridgeTuner::measures_in_pass(fermions_));
  pass.direction = direction_of_updates(sweep);
  if (bridge_) {
    pass.at_time = [&](const GreenView<Scalar>& view) {
      if (view.weight == 0) return;
      bridge_->redraw(sweep, pass.direction, green_.matrices(), view, measures ? phases() : nullptr,
                      measures);
    };
  } else if (measures) {
    pass.at_time = [&](const GreenView<Scalar>& view) { show(sweep, view); };
  }
  write();
  note(green_.run(pass), outcomes);
  if (bridge_) bridge_->report(measures, outcomes);
  has_measured_ = has_measured_ || measures;
}

// Its rounding is large only where a sample counts for little.
template <class Scalar>
std::vector<double> ExactWeight<Scalar>::survey(const Sweep& sweep, Outcomes* outcomes) {
  Bridge<Scalar>& bridge = bridge_.value();  // NOLINT(*-unchecked-optional-access)
  const bool measures = outcomes != nullptr && sweep.observer;
  const bool has_worms = bridge.has_worms_in(sweep);
  const auto at_time = [&](GreenView<Scalar> view) {
    bridge.survey(sweep, view);
    if (!sweep.time_displaced) view.particle = view.hole = nullptr;
    if (measures) show(sweep, view);
  };
  green_.stack().hold({});
  auto reports = green_.run({.at_time = at_time,
                             .time_displaced = has_worms || (measures && sweep.time_displaced),
                             .wraps = has_worms || measures});
  green_.stack().hold(bridge.held());
  std::vector<double> weights = bridge.end_survey(sweep, outcomes);
  if (has_worms) bridge.write_spare_modes(matrix_);
  has_surveyed_ = outcomes != nullptr;
  if (!measures) return weights;
  for (std::size_t m = 0; m < reports.size(); ++m) {
    const double weight = weights[m / fermions_.matrices()];
    reports[m].wrap_error = weight > 0 ? std::min(weight, 1.0) * reports[m].wrap_error : 0;
  }
  note(reports, *outcomes);
  return weights;
}

template <class Scalar>
void ExactWeight<Scalar>::measure(const Sweep& sweep, Outcomes& outcomes) {
  if (has_measured_) return;
  write();
  if (bridge_) {
    const std::vector<double> weights = survey(sweep, &outcomes);
    outcomes[kRowFactor] = outcomes[kSampleWeight] = weights;
    return;
  }
  const auto reports =
      green_.run({.at_time = [&](const GreenView<Scalar>& view) { show(sweep, view); },
                  .time_displaced = sweep.time_displaced});
  note(reports, outcomes);
  if (discrete_ || walkers_.continuous().kind().zeros != Zeros::kWhereItsSignChanges) return;
  for (std::size_t w = 0; w < reports.size(); ++w)
    outcomes[kNegativeDeterminant][w] = real(reports[w].determinant.phase) < 0 ? 1 : 0;
}

template <class Scalar>
std::vector<SampleWeight> ExactWeight<Scalar>::sample_weights(const Sweep& next) {
  std::vector<SampleWeight> weights(walkers_.count());
  if (!bridge_ && !fermions_.has_phase) return weights;
  write();
  if (bridge_) {
    for (Index w = 0; const double size : survey(next, nullptr)) weights[w++].size = size;
  }
  if (!fermions_.has_phase) return weights;
  std::vector<Scalar> signs(weights.size(), from_real<Scalar>(1));
  if (const Scalar* of_vertices = phases())
    walkers_.setting().backend.copy(signs.data(), of_vertices, signs.size() * sizeof(Scalar));
  const HeldInsertions held = green_.stack().held();
  green_.stack().hold({});
  const auto determinants =
      discrete_ ? green_.determinants_before(direction_) : green_.determinants();
  green_.stack().hold(held);
  for (Index w = 0; w < walkers_.count(); ++w) {
    for (const Sector& sector : fermions_.sectors) {
      const Scalar phase = determinants[w * fermions_.matrices() + sector.matrix].phase;
      for (int copy = 0; copy < sector.copies(); ++copy)
        signs[w] = (sector.is_conjugated() ? conj(phase) : phase) * signs[w];
    }
    weights[w].sign = {real(signs[w]), imag(signs[w])};
  }
  return weights;
}

template class ExactWeight<double>;
template class ExactWeight<Complex>;

}  // namespace dqmc
