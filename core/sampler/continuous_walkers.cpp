#include "core/sampler/continuous_walkers.hpp"

#include "core/base/error.hpp"

namespace dqmc {

ContinuousWalkers::ContinuousWalkers(const Workplace& place, const Fermions& fermions,
                                     const ContinuousField& field)
    : Walkers(place),
      field_(field),
      bosons_(field.make_action({place.backend, fermions, place.walkers, place.ranks.along_time})),
      mu_(fermions.mu),
      hmc_(place.backend, *bosons_, weight(place.algorithm.sampler.has_exact_forces()),
           place.walkers, bosons_->field_length()),
      values_(place.backend, place.walkers * bosons_->field_length()),
      start_(place.backend, values_.size()) {}

FermionWeight& ContinuousWalkers::weight(bool is_exact) {
  if (is_exact) return determinant();
  return pseudofermions();
}

ContinuousPart ContinuousWalkers::continuous() {
  return {values_, *bosons_, weight(place_.algorithm.sampler.moves_by_determinant()), hmc_};
}

Pseudofermions& ContinuousWalkers::pseudofermions() {
  if (!pseudofermions_)
    pseudofermions_.emplace(place_.backend, place_.profile, *bosons_, place_.algorithm);
  return *pseudofermions_;
}

Determinant& ContinuousWalkers::determinant() {
  if (!determinant_) determinant_.emplace(place_, field_, *bosons_).set_mu(mu_);
  return *determinant_;
}

void ContinuousWalkers::draw_start(RandomStream random) {
  if (field_.starts_at_random) hmc_.draw_start(random, values_);
}

void ContinuousWalkers::load(const Field::Values& values) {
  const Ranks& ranks = place_.ranks;
  const TimeSplit& time = bosons_->time();
  std::vector<double> own;
  if (ranks.along_time.leads()) {
    own = ranks.across_walkers.scatter(std::get<Field::Continuous>(values),
                                       Index{place_.walkers} * time.ltrot * field_.components);
  }
  ranks.along_time.broadcast(own);
  values_.upload(time.cut(own, field_.components));
}

Field::Values ContinuousWalkers::values() {
  std::vector<double> own = bosons_->time().join(values_.download(), field_.components);
  if (!place_.ranks.along_time.leads()) return Field::Continuous{};
  return place_.ranks.across_walkers.gather(std::move(own));
}

void ContinuousWalkers::set_mu(double mu) {
  mu_ = mu;
  bosons_->set_mu(mu);
  if (determinant_) determinant_->set_mu(mu);
}

void ContinuousWalkers::set_guide(const Sweep& sweep) {
  if (place_.algorithm.sampler.has_exact_forces()) determinant().set_guide(sweep.tuning.bridge);
}

// Pseudofermions would hardly ever accept a field that is wholly another.
std::vector<double> ContinuousWalkers::action(const Sweep& sweep) {
  set_guide(sweep);
  std::vector<double> sum = determinant().action_of_proposal(values_);
  std::ranges::transform(sum, bosons_->action(values_.data()), sum.begin(), std::plus());
  return sum;
}

// The weight of a continuous field is positive.
std::vector<SampleWeight> ContinuousWalkers::sample_weights(const Sweep& next) {
  std::vector<SampleWeight> weights(place_.walkers);
  if (!place_.algorithm.has_bridge) return weights;
  set_guide(next);
  const std::vector<double> logs = determinant().log_weights(values_);
  for (std::size_t w = 0; w < weights.size(); ++w) weights[w].size = std::exp(logs[w]);
  return weights;
}

Outcomes ContinuousWalkers::guard(const Sweep& sweep, const std::function<void(Outcomes&)>& work,
                                  Buffer<double>& /*rows*/) {
  Outcomes outcomes(place_.walkers);
  start_.copy_from(values_.data());
  set_guide(sweep);
  try {
    place_.ranks.all.together([&] { work(outcomes); });
  } catch (const SolveError&) {
    values_.copy_from(start_.data());
    throw;
  }
  const Algorithm& algorithm = place_.algorithm;
  if (sweep.is_warming() ? algorithm.sampler.has_exact_forces() : algorithm.has_bridge) {
    std::ranges::transform(determinant().log_weights(values_),
                           outcomes[sweep.is_warming() ? kUnscaledWeight : kSampleWeight].begin(),
                           [](double own) { return std::exp(own); });
  }
  return outcomes;
}

void ContinuousWalkers::show_green(const Sweep& sweep, Outcomes& outcomes) {
  const auto reports = determinant().show_green(sweep, values_);
  for (std::size_t w = 0; w < reports.size(); ++w) {
    outcomes["wrap_error"][w] = reports[w].wrap_error;
    outcomes["negative_determinant"][w] =
        field_.zeros == Zeros::kWhereItsSignChanges && reports[w].determinant.phase.re < 0 ? 1 : 0;
  }
}

}  // namespace dqmc
