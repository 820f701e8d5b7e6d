#include "core/measure/exact_fermions.hpp"

namespace dqmc {

ExactFermions::ExactFermions(Backend& backend, Profile& profile, HmcModel& model,
                             const Config& config, WalkerValues& values)
    : config_(config),
      unsplit_(model.time().is_split() ? make_hmc_model(backend, config, model.op().walkers)
                                       : nullptr),
      model_(unsplit_ ? *unsplit_ : model),
      green_(backend, profile, model_.matrix(),
             config.stabilization.method.value_or(Stabilization::kJacobiSvd),
             config.stabilization.interval.value_or(1)) {
  if (config.measure.estimator == Estimator::kStochastic) return;
  if (config.is_gauge()) {
    gauge_.emplace(backend, config, model_.op(), values);
  } else {
    hubbard_.emplace(backend, config, model_.op().walkers, values);
  }
}

std::vector<double> ExactFermions::action(const double* whole_field) {
  model_.set_operator(whole_field);
  green_.forget_field();
  std::vector<double> result;
  for (const auto& determinant : green_.determinants())
    result.push_back(-config_.model.flavors * determinant.log_abs);
  return result;
}

GreenFunctions<Complex>::Reports ExactFermions::measure(const double* whole_field) {
  model_.set_operator(whole_field);
  green_.forget_field();
  return green_.visit(config_.measure.time_displaced, [&](const GreenView<Complex>& view) {
    if (gauge_) gauge_->add(view, green_.segments());
    if (hubbard_) hubbard_->add(view, green_.segments());
  });
}

}  // namespace dqmc
