#include "core/io/catalogue.hpp"

#include <algorithm>

#include "core/base/json_text.hpp"
#include "core/io/state_paths.hpp"
#include "core/io/stored_trial.hpp"
#include "core/models/term_traits.hpp"

namespace dqmc {
namespace {

constexpr const char* kCataloguePath = "/catalogue";

Json state_layout(const Config& config) {
  const std::vector<StoredField> fields = config.fields();
  Json list = Json::array();
  for (const StoredField& field : fields) {
    const bool discrete = std::holds_alternative<StoredField::Discrete>(field.values);
    list.push_back({{"name", field.name},
                    {"path", field_path(fields, field)},
                    {"values", discrete ? "discrete" : "continuous"},
                    {"components", field.components}});
    if (field.replicas > 1) list.back()["replicas"] = field.replicas;
  }
  return {{"fields", list},
          {"replicas", 1},
          {"trial", config.chosen_trial() != nullptr ? Json::array({kTrialPath}) : Json::array()}};
}

// The functions of τ whose operators change the number of fermions by an odd amount.
Names fermionic_in(const RunRecord& record) {
  Names measured;
  const Catalogue catalogue = record.config.catalogue();
  for (const Channel& own : catalogue.channels()) {
    if (!own.displaced || own.later->degree() % 2 == 0) continue;
    for (const std::string& name : {own.correlator, own.pairs, own.local_in_tau})
      measured.insert({name, name + "_imag"});
  }
  Names all = record.observables.with_dependents(measured);
  // A pair's bubble is a product of two G.
  for (const std::string& pair : record.config.measure.vertex)
    std::erase_if(all, [&](const std::string& name) {
      return name.starts_with(pair + "_bubble_") || name.starts_with(pair + "_vertex_");
    });
  return all;
}

Observable observable_in(const Hdf5Reader& file, const Json& entry) {
  Observable observable{.name = entry.at("name"),
                        .definition = entry.at("definition"),
                        .sign_weighted = entry.at("sign_weighted")};
  double size = 1;
  for (const Json& axis : entry.at("axes")) {
    observable.axes.push_back({axis.at("name"), axis.at("length")});
    size *= static_cast<double>(observable.axes.back().length);
    if (size < 1 || size > 0x1p40) file.fail(kCataloguePath, "is damaged");
  }
  return observable;
}

void take_observables(const Hdf5Reader& file, const Json& entries, const Config& config,
                      StoredCatalogue& stored) {
  const ObservableSet known = config.catalogue().observables();
  const std::vector<Names> sources = known.sources();
  std::vector<Observable> list;
  Names usable;
  for (const Json& entry : entries) {
    Observable observable = observable_in(file, entry);
    const bool derived = entry.at("derived");
    const Observable* own = known.find(observable.name);
    if (own != nullptr && own->shape() == observable.shape() && !own->derive == !derived &&
        std::ranges::includes(usable, sources[own - known.list().data()])) {
      usable.insert(own->name);
      list.push_back(*own);
      continue;
    }
    stored.unknown_observables.push_back(observable.name);
    observable.from_pseudo_values = derived;
    if (entry.at("bins")) {
      list.push_back(std::move(observable));
    } else {
      stored.unreadable.push_back(observable.name);
    }
  }
  if (!usable.contains("sign")) file.fail(kCataloguePath, "lacks the sign");
  stored.observables = ObservableSet(std::move(list));
}

}  // namespace

std::string catalogue_text(const RunRecord& record) {
  const Names fermionic = fermionic_in(record);
  Json list = Json::array();
  for (const Observable& observable : record.observables.list()) {
    Json axes = Json::array();
    for (const Axis& axis : observable.axes)
      axes.push_back({{"name", axis.name}, {"length", axis.length}});
    list.push_back({{"name", observable.name},
                    {"definition", observable.definition},
                    {"axes", axes},
                    {"sign_weighted", observable.sign_weighted},
                    {"derived", static_cast<bool>(observable.derive)},
                    {"bins", has_stored_bins(record.config, observable)}});
    if (!observable.axes.empty() && observable.axes.front().name == "tau")
      list.back()["fermionic"] = fermionic.contains(observable.name);
  }
  const TermTraits traits = traits_of(record.config.lattice, record.config.couplings);
  return json_text({{"observables", list},
                    {"terms",
                     {{"carry_current", traits.carry_current},
                      {"tell_flavors_apart", traits.tell_flavors_apart},
                      {"hide_one_body_terms", traits.hide_one_body_terms}}},
                    {"constrained", record.config.model.sampler->is_constrained()},
                    {"explanation", record.config.model.explanation},
                    {"most_rows", record.state.bins.most_rows()},
                    {"state", record.steps.empty() ? state_layout(record.config)
                                                   : Json{{"steps", record.steps.size()}}},
                    {"notes", record.notes}});
}

StoredCatalogue read_catalogue(const Hdf5Reader& file, const Config& config) {
  try {
    const Json json = Json::parse(file.text(kCataloguePath));
    StoredCatalogue stored{.most_rows = json.at("most_rows"), .notes = json.at("notes")};
    if (stored.most_rows < 2 || stored.most_rows % 2 != 0) file.fail(kCataloguePath, "is damaged");
    take_observables(file, json.at("observables"), config, stored);
    const Json expected = state_layout(config);
    for (const auto& part : json.at("state").items()) {
      if (expected.value(part.key(), Json()) != part.value())
        stored.unknown_state.push_back(part.key());
    }
    return stored;
  } catch (const Json::exception& error) {
    file.fail(kCataloguePath, std::string("is damaged: ") + error.what());
  }
}

}  // namespace dqmc
