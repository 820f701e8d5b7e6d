#include "core/models/entanglement.hpp"

#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/measure/region_minors.hpp"
#include "core/models/swap_chains.hpp"

namespace dqmc {
namespace {

Sites joined_regions(const MeasureOptions& options,
                     const std::pair<std::string, std::string>& names) {
  Sites both;
  std::ranges::set_union(options.regions.at(names.first), options.regions.at(names.second),
                         std::back_inserter(both));
  return both;
}

void declare_entropies(Catalogue& catalogue, const MeasureOptions& options,
                       const Entropies& entropies) {
  for (const auto& [name, sites] : options.regions) {
    catalogue.add("renyi_" + name, "-ln Tr rho^2 of the sites " + site_numbers(sites), {},
                  [entropy = entropies.at(sites)](const Means& means, std::span<double> out) {
                    out[0] = entropy(means);
                  });
  }
  for (const auto& pair : options.mutual_information) {
    const std::string name = fmt::format("mutual_information_{}_{}", pair.first, pair.second);
    if (catalogue.has(name))
      throw Refusal("measure.mutual_information", "two pairs would both be named " + name);
    catalogue.add(name,
                  fmt::format("renyi_{} + renyi_{}, less the entropy of both regions together",
                              pair.first, pair.second),
                  {},
                  [pair, of_both = entropies.at(joined_regions(options, pair))](
                      const Means& means, std::span<double> out) {
                    out[0] = means["renyi_" + pair.first][0] + means["renyi_" + pair.second][0] -
                             of_both(means);
                  });
  }
}

}  // namespace

void add_entanglement(Model& model, const MeasureOptions& options) {
  const char* key = "measure.regions";
  const std::optional<DiscreteField>& field = model.sampler->discrete;
  if (model.fermions->layers.oscillators > 0 || model.fermions->layers.has_gauge_field())
    throw Refusal(key,
                  "the entropy of a region is offered for fermions alone, without phonons, bosons "
                  "or a gauge field");
  if (!field) throw Refusal(key, model.sampler->refusal_of(key));

  std::set<Sites> regions;
  for (const auto& [name, sites] : options.regions) regions.insert(sites);
  for (const auto& pair : options.mutual_information) regions.insert(joined_regions(options, pair));
  Entropies entropies;
  std::vector<Sites> large;
  for (const Sites& sites : regions) {
    // Minors cost far less, but only reweighted samples give them a finite variance.
    if (!options.reweights || !offers_minors(*model.fermions, std::ssize(sites))) {
      large.push_back(sites);
      continue;
    }
    const std::string name = fmt::format("minors_{}", entropies.size());
    model.companions.declarations.emplace_back(
        [=](Catalogue& catalogue) { add_region_minors(catalogue, name, sites); });
    entropies[sites] = [name, modes = std::ssize(sites) * model.fermions->flavors()](
                           const Means& means) { return renyi_of_minors(means, name, modes); };
  }
  if (!large.empty() && !model.sampler->continuous.empty())
    throw Refusal(key,
                  "with long_range or a canonical ensemble, a region may have at most six modes, "
                  "and needs the bridge");
  if (!large.empty()) entropies.merge(entropies_by_swaps(model, *field, std::move(large)));
  model.companions.declarations.emplace_back(
      [=](Catalogue& catalogue) { declare_entropies(catalogue, options, entropies); });
}

}  // namespace dqmc
