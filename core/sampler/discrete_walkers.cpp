#include "core/sampler/discrete_walkers.hpp"

#include <algorithm>

namespace dqmc {
namespace {

// Takes the chosen walkers' stretches of `source` into `kept`, and then all of `kept` back.
template <class T>
void merge(Backend& backend, const std::vector<Index>& chosen, Index walkers, Buffer<T>& kept,
           Buffer<T>& source) {
  const Index length = kept.size() / walkers;
  if (length == 0) return;
  for (const Index w : chosen) {
    backend.copy(kept.data() + w * length, source.data() + w * length, length * sizeof(T));
  }
  source.copy_from(kept.data());
}

// Cholesky QR squares the spread. A large wrap error alone may be the interval's fault, which no
// other method would mend.
std::vector<Index> spoiled_by_qr(const Outcomes& outcomes) {
  const auto spreads = outcomes.of("qr_spread");
  const auto errors = outcomes.of("wrap_error");
  std::vector<Index> walkers;
  for (Index w = 0; w < std::ssize(spreads); ++w) {
    if (spreads[w] > 1e7 && errors[w] > 1e-6) walkers.push_back(w);
  }
  return walkers;
}

// A run stores one field. With phonons, each of its slices has the discrete values, and then them.
Field::Continuous joined(const Field::Discrete& values, const Field::Continuous& phonons,
                         Index slices) {
  Field::Continuous all;
  for (Index l = 0; l < slices; ++l) {
    const auto append = [&](const auto& part) {
      const Index width = std::ssize(part) / slices;
      all.insert(all.end(), part.begin() + l * width, part.begin() + (l + 1) * width);
    };
    append(values);
    append(phonons);
  }
  return all;
}

std::pair<Field::Discrete, Field::Continuous> parted(const Field::Continuous& all, Index width,
                                                     Index vertices) {
  std::pair<Field::Discrete, Field::Continuous> parts;
  for (Index k = 0; k < std::ssize(all); ++k) {
    if (k % width < vertices) {
      parts.first.push_back(
          static_cast<std::int8_t>(std::copysign(std::abs(all[k]) > 1 ? 2 : 1, all[k])));
    } else {
      parts.second.push_back(all[k]);
    }
  }
  return parts;
}

}  // namespace

// The modulus of the determinants as a function of the phonons, with the discrete field fixed.
template <class Scalar>
class DiscreteWalkers<Scalar>::Phonons final : public FermionWeight {
 public:
  explicit Phonons(DiscreteWalkers& walkers)
      : walkers_(walkers),
        oscillators_(walkers.place_.backend, walkers.fermions_.time, walkers.description_.phonons,
                     walkers.place_.walkers),
        hmc_(walkers.place_.backend, oscillators_, *this, walkers.place_.walkers,
             walkers.field_.phonons().size() / walkers.place_.walkers) {}

  ContinuousPart part() { return {walkers_.field_.phonons(), oscillators_, *this, hmc_}; }

  std::vector<double> refresh(RandomStream /*random*/, Purpose /*purpose*/,
                              const Buffer<double>& field) override {
    return action_of_proposal(field);
  }
  std::vector<double> action_of_proposal(const Buffer<double>& field) override {
    put(field.data());
    std::vector<double> action = walkers_.log_determinants_of_operator();
    for (double& own : action) own = -own;
    return action;
  }
  [[nodiscard]] int inner_steps() const override { return 1; }
  void gradient(Weight /*factor*/, const double* field, double* out) override {
    put(field);
    walkers_.field_.phonon_gradient(walkers_.green_.derivatives(), out);
  }

 private:
  void put(const double* field) {
    walkers_.field_.set_phonons(field);
    walkers_.has_other_phonons_ = true;
  }

  DiscreteWalkers& walkers_;
  Oscillators oscillators_;
  Hmc hmc_;
};

template <class Scalar>
DiscreteWalkers<Scalar>::DiscreteWalkers(const Workplace& place, const Fermions& fermions,
                                         const DiscreteField& field)
    : Walkers(place),
      fermions_(fermions),
      description_(field),
      field_(place.backend, fermions, field, place.walkers),
      green_(place.backend, place.profile, field_.matrix(), Stabilization::kQr, 1,
             {fermions.trial, fermions.time.projection}),
      start_(place.backend, field_.values().size()),
      moments_(place.backend, place.walkers * std::ssize(field.vertices)),
      first_phonons_(place.backend, field_.phonons().size()),
      phonons_(field.phonons.empty() ? nullptr : std::make_unique<Phonons>(*this)),
      kept_insertions_(place.backend, field.insertions) {
  green_.insert({kept_insertions_.data(),
                 static_cast<int>(kept_insertions_.size()) / field.insertion_lists,
                 field.insertion_lists});
  if (place.algorithm.has_bridge) bridge_ = std::make_unique<Bridge<Scalar>>(place_, fermions);
}

template <class Scalar>
DiscreteWalkers<Scalar>::~DiscreteWalkers() = default;

template <class Scalar>
ContinuousPart DiscreteWalkers<Scalar>::continuous() {
  return phonons_->part();
}

template <class Scalar>
GreenFunctions<Scalar>& DiscreteWalkers<Scalar>::green() {
  if (std::exchange(has_other_phonons_, false)) {
    field_.set_phonons(field_.phonons().data());
    green_.forget_field();
  }
  return green_;
}

template <class Scalar>
void DiscreteWalkers<Scalar>::draw_start(RandomStream random) {
  if (phonons_) continuous().hmc.draw_start(random, field_.phonons());
  field_.draw_start(random);
  follow_moments(true);
}

template <class Scalar>
void DiscreteWalkers<Scalar>::load(const Field::Values& values) {
  const Communicator& ranks = place_.ranks.all;
  if (phonons_) {
    const Index length = start_.size() + first_phonons_.size();
    const auto [discrete, phonons] =
        parted(ranks.scatter(std::get<Field::Continuous>(values), length),
               length / place_.walkers / fermions_.time.ltrot, field_.view().components);
    field_.values().upload(discrete);
    field_.phonons().upload(phonons);
  } else {
    field_.values().upload(ranks.scatter(std::get<Field::Discrete>(values), start_.size()));
  }
  take_up_field();
  follow_moments(true);
}

template <class Scalar>
void DiscreteWalkers<Scalar>::take_up_field() {
  field_.set_operator();
  green_.forget_field();
  surveyed_for_.reset();
}

template <class Scalar>
Field::Values DiscreteWalkers<Scalar>::values() {
  if (!phonons_) return place_.ranks.all.gather(field_.values().download());
  return place_.ranks.all.gather(joined(field_.values().download(), field_.phonons().download(),
                                        Index{place_.walkers} * fermions_.time.ltrot));
}

template <class Scalar>
void DiscreteWalkers<Scalar>::count_into(Diagnostics& diagnostics) {
  const Index vertices = field_.view().components;
  std::vector<std::int64_t> sums(2 * vertices);
  const std::vector<MomentHistory> histories = moments_.download();
  for (Index k = 0; k < std::ssize(histories); ++k) {
    sums[k % vertices] += histories[k].turns;
    sums[vertices + k % vertices] += histories[k].sweeps_up;
  }
  sums = place_.ranks.all.sum(std::move(sums));
  MomentCounts& counts = diagnostics.moments;
  counts.turns.resize(vertices + description_.phonons.size());
  counts.sweeps_up.resize(counts.turns.size());
  for (Index i = 0; i < vertices; ++i) {
    counts.turns[i] += sums[i];
    counts.sweeps_up[i] += sums[vertices + i];
  }
  follow_moments(true);
}

template <class Scalar>
void DiscreteWalkers<Scalar>::follow_moments(bool afresh) {
  const FieldView<Scalar>& view = field_.view();
  place_.backend.for_elements(moments_.size(), FollowMoments{view.components, view.ltrot, afresh,
                                                             view.values, moments_.data()});
}

template <class Scalar>
void DiscreteWalkers<Scalar>::set_mu(double mu) {
  field_.set_mu(mu);
  surveyed_for_.reset();
  green_.forget_field();
}

template <class Scalar>
std::vector<double> DiscreteWalkers<Scalar>::log_determinants() {
  std::ignore = green();
  return log_determinants_of_operator();
}

template <class Scalar>
std::vector<double> DiscreteWalkers<Scalar>::log_determinants_of_operator() {
  green_.forget_field();
  const auto determinants = green_.determinants();
  const Index matrices = fermions_.matrices();
  std::vector<double> result(place_.walkers);
  for (Index w = 0; w < place_.walkers; ++w) {
    for (const Sector& sector : fermions_.sectors)
      result[w] += sector.copies() * determinants[w * matrices + sector.matrix].log_abs;
  }
  return result;
}

template <class Scalar>
void DiscreteWalkers<Scalar>::note(const typename Green::Reports& reports,
                                   Outcomes& outcomes) const {
  std::vector<double>& errors = outcomes["wrap_error"];
  std::vector<double>& spreads = outcomes["qr_spread"];
  const Index matrices = fermions_.matrices();
  for (Index m = 0; m < std::ssize(reports); ++m) {
    errors[m / matrices] = std::max(errors[m / matrices], reports[m].wrap_error);
    spreads[m / matrices] = std::max(spreads[m / matrices], reports[m].qr_spread);
  }
}

// Between two views that have a weight, only a pass that leaves the field alone is measured.
template <class Scalar>
void DiscreteWalkers<Scalar>::show(const Sweep& sweep, GreenView<Scalar> view) {
  if (view.weight > 0) own_phases_ = field_.own_phases();
  view.own_phases = own_phases_;
  sweep.observer(view);
}

// A time-displaced pass goes up, so the one before it goes down. That pass then measures
// everything, which keeps one sign for all.
template <class Scalar>
void DiscreteWalkers<Scalar>::update_slices(const Sweep& sweep,
                                            const typename Green::SliceUpdate& update,
                                            Outcomes& outcomes) {
  const bool shows = sweep.observer && !sweep.time_displaced && !has_shown_green_ && !bridge_;
  const Direction direction =
      sweep.time_displaced || sweep.random.sweep % 2 == 1 ? Direction::kDown : Direction::kUp;
  note(green().sweep(direction, update,
                     [&](const GreenView<Scalar>& view) {
                       if (shows) show(sweep, view);
                     }),
       outcomes);
  has_shown_green_ = has_shown_green_ || shows;
}

template <class Scalar>
void DiscreteWalkers<Scalar>::show_green(const Sweep& sweep, Outcomes& outcomes) {
  if (bridge_) return show_across_bridge(sweep, outcomes);
  if (has_shown_green_) return;
  note(green().visit(sweep.time_displaced,
                     [&](const GreenView<Scalar>& view) { show(sweep, view); }),
       outcomes);
}

template <class Scalar>
void DiscreteWalkers<Scalar>::survey(const Sweep& sweep) {
  green().insert({});
  bridge_->begin_survey(sweep.random, sweep.tuning.bridge);
  green_.visit_unchecked([&](const GreenView<Scalar>& view) { bridge_->survey(view); });
}

template <class Scalar>
void DiscreteWalkers<Scalar>::insert_bridge(const Sweep& sweep, Outcomes& outcomes) {
  if (std::exchange(surveyed_for_, std::nullopt) !=
      std::tuple(sweep.random.sweep, interval_, sweep.tuning.bridge.log_share))
    survey(sweep);
  if (sweep.is_warming()) outcomes[kUnscaledWeight] = bridge_->weights();
  green_.insert(bridge_->insertions());
}

// This pass is the next sweep's survey too. Its rounding is large only where a sample counts for
// little.
template <class Scalar>
void DiscreteWalkers<Scalar>::show_across_bridge(const Sweep& sweep, Outcomes& outcomes) {
  RandomStream next = sweep.random;
  ++next.sweep;
  green().insert({});
  bridge_->begin_survey(next, sweep.tuning.bridge);
  const auto visitor = [&](const GreenView<Scalar>& view) {
    bridge_->survey(view);
    show(sweep, view);
  };
  auto reports = sweep.time_displaced || !sweep.updates
                     ? green_.visit(sweep.time_displaced, visitor)
                     : green_.visit_unchecked(visitor);
  surveyed_for_ = {next.sweep, interval_, sweep.tuning.bridge.log_share};
  std::vector<double>& weights = outcomes[kSampleWeight] = bridge_->weights();
  for (std::size_t m = 0; m < reports.size(); ++m) {
    const double weight = weights[m / fermions_.matrices()];
    reports[m].wrap_error = weight > 0 ? std::min(weight, 1.0) * reports[m].wrap_error : 0;
  }
  note(reports, outcomes);
  for (double& weight : weights) weight *= sweep.tuning.bridge.scale();
}

template <class Scalar>
void DiscreteWalkers<Scalar>::configure(const Sweep& sweep, Stabilization method) {
  const StabilizationOptions& options = place_.algorithm.stabilization;
  interval_ = options.interval.value_or(
      sweep.tuning.interval.interval(fermions_.growth, fermions_.time.ltrot));
  green_.configure(method, interval_, options.keep_every.value_or(1));
}

template <class Scalar>
std::vector<double> DiscreteWalkers<Scalar>::action(const Sweep& sweep) {
  configure(sweep, place_.algorithm.stabilization.method.value_or(Stabilization::kQr));
  std::vector<double> sum(place_.walkers);
  const auto add = [&](const std::vector<double>& terms, double factor) {
    for (std::size_t w = 0; w < sum.size(); ++w) sum[w] += factor * terms[w];
  };
  if (bridge_) {
    surveyed_for_.reset();
    survey(sweep);
    std::ranges::transform(bridge_->weights(), sum.begin(),
                           [](double own) { return std::log(own); });
  }
  add(log_determinants(), -1);
  add(field_.own_log_weights(), -1);
  if (phonons_) add(continuous().bosons.action(field_.phonons().data()), 1);
  return sum;
}

// The survey serves the next sweep too.
template <class Scalar>
std::vector<SampleWeight> DiscreteWalkers<Scalar>::sample_weights(const Sweep& next) {
  configure(next, place_.algorithm.stabilization.method.value_or(Stabilization::kQr));
  std::vector<SampleWeight> weights(place_.walkers);
  if (bridge_) {
    const std::tuple wanted{next.random.sweep, interval_, next.tuning.bridge.log_share};
    if (std::exchange(surveyed_for_, wanted) != wanted) survey(next);
    for (Index w = 0; const double size : bridge_->weights())
      weights[w++].size = size * next.tuning.bridge.scale();
  }
  if (!fermions_.has_phase) return weights;
  std::vector<Scalar> own(place_.walkers, from_real<Scalar>(1));
  if (const Scalar* phases = field_.own_phases())
    place_.backend.copy(own.data(), phases, own.size() * sizeof(Scalar));
  green().forget_field();
  const auto determinants = green_.determinants();
  for (Index w = 0; w < place_.walkers; ++w) {
    for (const Sector& sector : fermions_.sectors) {
      const Scalar phase = determinants[w * fermions_.matrices() + sector.matrix].phase;
      for (int copy = 0; copy < sector.copies(); ++copy)
        own[w] = (sector.is_conjugated() ? conj(phase) : phase) * own[w];
    }
    weights[w].sign = {real(own[w]), imag(own[w])};
  }
  return weights;
}

template <class Scalar>
Outcomes DiscreteWalkers<Scalar>::guard(const Sweep& sweep,
                                        const std::function<void(Outcomes&)>& work,
                                        Buffer<double>& rows) {
  const std::optional<Stabilization> method = place_.algorithm.stabilization.method;
  const auto attempt = [&](Stabilization own) {
    configure(sweep, own);
    has_shown_green_ = false;
    Outcomes outcomes(place_.walkers);
    if (bridge_ && sweep.updates) insert_bridge(sweep, outcomes);
    work(outcomes);
    // Trajectories wrap nothing, and the tuner needs a wrap error.
    if (phonons_ && sweep.is_warming() && outcomes.of("wrap_error").empty())
      note(green().visit(false, [](const GreenView<Scalar>&) {}), outcomes);
    return outcomes;
  };
  if (!method) {
    start_.copy_from(field_.values().data());
    first_phonons_.copy_from(field_.phonons().data());
  }
  Outcomes outcomes = attempt(method.value_or(Stabilization::kQr));
  std::ignore = outcomes["repeated"];
  if (const auto failed = spoiled_by_qr(outcomes); !method && !failed.empty())
    repeat(failed, [&] { return attempt(Stabilization::kJacobiSvd); }, rows, outcomes);
  follow_moments(sweep.is_warming());
  return outcomes;
}

// The same random numbers make it the same sweep, so the choice biases nothing.
template <class Scalar>
void DiscreteWalkers<Scalar>::repeat(const std::vector<Index>& failed,
                                     const std::function<Outcomes()>& attempt, Buffer<double>& rows,
                                     Outcomes& outcomes) {
  Backend& backend = place_.backend;
  Buffer<std::int8_t> first_fields(backend, start_.size());
  Buffer<double> first_rows(backend, rows.size());
  first_fields.copy_from(field_.values().data());
  first_rows.copy_from(rows.data());
  field_.values().copy_from(start_.data());
  std::swap(first_phonons_, field_.phonons());
  field_.set_operator();
  surveyed_for_.reset();

  const Outcomes repeated = attempt();
  surveyed_for_.reset();
  for (const Index w : failed) {
    outcomes.take_walker(w, repeated);
    outcomes["repeated"][w] = 1;
  }
  merge(backend, failed, place_.walkers, first_fields, field_.values());
  merge(backend, failed, place_.walkers, first_phonons_, field_.phonons());
  merge(backend, failed, place_.walkers, first_rows, rows);
  field_.set_operator();
  green_.forget_field();
}

template class DiscreteWalkers<double>;
template class DiscreteWalkers<Complex>;

}  // namespace dqmc
