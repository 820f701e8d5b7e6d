#include "core/models/model.hpp"

#include "core/measure/normal_form.hpp"
#include "core/measure/user_observables.hpp"
#include "core/measure/window_drift.hpp"
#include "core/models/entanglement.hpp"
#include "core/models/gauge.hpp"
#include "core/models/hubbard.hpp"
#include "core/models/thermodynamics.hpp"

namespace dqmc {

bool ModelOptions::has_phonons() const {
  return !phonons.empty() || type->phonons != OwnPhonons::kNone;
}

double ModelOptions::largest_frequency() const {
  double largest = type->phonons != OwnPhonons::kNone ? own.at("omega") : 0;
  for (const ModelTerm& phonon : phonons) largest = std::max(largest, phonon.omega);
  return largest;
}

bool ModelOptions::interacts_on_bonds() const {
  return v != 0 || type->phonons == OwnPhonons::kOnBonds;
}

void ModelOptions::scale_interactions(double factor) {
  u *= factor;
  v *= factor;
  if (disorder) disorder->of_u *= factor;
  for (ModelTerm& square : interactions) square.strength *= factor;
  for (ModelTerm& term : terms) {
    const NormalForm form(term.op.products, flavors);
    term.op.products = (form + Complex{factor - 1, 0} * form.interaction()).products(flavors);
  }
  if (long_range) {
    std::vector<double> pairs = *long_range->v;
    for (double& own : pairs) own *= factor;
    long_range->v = std::make_shared<const std::vector<double>>(std::move(pairs));
  }
  for (ModelTerm& phonon : phonons) phonon.strength *= std::sqrt(factor);
  if (type->phonons != OwnPhonons::kNone) own.at("g") *= std::sqrt(factor);
}

std::deque<ModelType>& model_types() {
  static std::deque<ModelType> types{hubbard_type(), t_v_type(), holstein_type(), ssh_type(),
                                     gauge_type()};
  return types;
}

void add_companions(Model& model, const ModelInput& input, const MeasureOptions& options) {
  if (options.thermodynamics) add_thermodynamics(model, input, options.couplings);
  if (!options.regions.empty()) add_entanglement(model, options);
}

Catalogue catalogue_of(const Model& model, const SamplerOptions& sampler,
                       const MeasureOptions& options, bool with_statistics) {
  Catalogue catalogue(model.fermions, options);
  const char* sign = "mean sign of the weight, or real part of its mean phase";
  if (model.fermions->has_phase) {
    catalogue.add_mean("sign", sign, {Operator{1} + 1}, 1);
    catalogue.list().back().sign_weighted = false;
  } else {
    catalogue.add_statistic("sign", sign);
  }
  for (const ChainPart* part :
       with_statistics ? model.sampler->parts() : std::vector<const ChainPart*>{}) {
    for (const auto& [column, definition] : part->statistics())
      catalogue.add_statistic(std::string(column.name), definition);
  }
  if (options.reweights) catalogue.add_statistic(std::string(kSampleWeight.name), kMeaningOfWeight);
  model.declare_observables(catalogue);
  if (model.amend_observables) model.amend_observables(catalogue, sampler);
  for (const auto& declare : model.companions.declarations) declare(catalogue);
  add_user_observables(catalogue);
  add_window_drift(catalogue);
  return catalogue;
}

}  // namespace dqmc
