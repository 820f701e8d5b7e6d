#include <fmt/format.h>

#include <algorithm>

#include "core/base/error.hpp"
#include "core/field/boson_field.hpp"
#include "core/measure/counting/boson_totals.hpp"
#include "core/measure/user_operator.hpp"
#include "core/models/boson_system.hpp"

namespace dqmc {
namespace {

// Each site with the one that is `step` further on in the list of sites.
Operator long_range_energy(const std::shared_ptr<const std::vector<double>>& v, int sites,
                           int flavors) {
  const auto excess = [&](const Stencil& at) {
    return bilinear(sites, kEachFlavor, at, kEachFlavor, at) + -flavors / 2.0;
  };
  Operator sum{sites};
  const Operator own = excess(own_site());
  for (int step = 1; 2 * step <= sites; ++step) {
    const Stencil other =
        make_stencil(1, [=](int, int site) { return Tap{(site + step) % sites, {1, 0}}; });
    sum = std::move(sum) + weighted(own * excess(other), [=](int site) {
            return (*v)[Index{site} * sites + (site + step) % sites] / (2 * step == sites ? 2 : 1);
          });
  }
  return sum;
}

// The projector acts at every time, so a particle that is added for a while leaves no weight.
void require_fixed_numbers(const Catalogue& catalogue, bool of_each_flavor) {
  for (const Channel& channel : catalogue.channels()) {
    if (!channel.displaced || channel.later->terms.empty()) continue;
    for (const Term& term : channel.later->terms) {
      std::map<int, int> added;
      for (const Ladder& ladder : term.ladders)
        added[of_each_flavor ? ladder.flavor : 0] += ladder.creates ? 1 : -1;
      if (std::ranges::all_of(added, [](const auto& own) { return own.second == 0; })) continue;
      throw Refusal(
          "measure.time_displaced",
          fmt::format("a canonical ensemble has no correlator in tau of an operator that "
                      "changes a fixed number; leave such operators out, and the groups green{}",
                      of_each_flavor ? ", spin and pair" : " and pair"));
    }
  }
}

}  // namespace

// By the virial theorem, the scalars' kinetic energy is half of Σ X ∂H/∂X. That has far less noise
// than differences of X along τ.
std::vector<Operator> boson_energies(const Lattice& lattice, const ModelOptions& options) {
  std::vector<Operator> parts;
  for (const ModelTerm& term : options.boson_terms) {
    OperatorDefinition op = term.op;
    for (auto& [bosons, products] : op.with_bosons) {
      const auto scalars =
          static_cast<double>(std::ranges::count(bosons, false, &CellBoson::is_spin));
      for (LadderProduct& own : products) own.coefficient = (1 + scalars / 2) * own.coefficient;
    }
    parts.push_back(weighted(expand(lattice, op).op, [cells = term.cells](int cell) {
      return !cells || std::ranges::binary_search(*cells, cell) ? 1 : 0;
    }));
  }
  if (options.long_range)
    parts.push_back(long_range_energy(options.long_range->v, lattice.ndim, options.flavors));
  return parts;
}

void declare_boson_observables(Catalogue& catalogue, const ModelOptions& options,
                               const Sampler& sampler) {
  if (!options.canonical.empty())
    catalogue.add_check([is_list = options.canonical.size() > 1](const Catalogue& all) {
      require_fixed_numbers(all, is_list);
    });
  const int cells = cells_of(catalogue.lattice()).grid.cells();
  for (int number = 0; number < std::ssize(options.bosons); ++number) {
    const auto& [name, is_spin, field, mass] = options.bosons[number];
    const std::string own = name + (is_spin ? "_transverse" : "_square");
    if (catalogue.has(own))
      throw Refusal("bosons." + name, fmt::format("would make a second observable named {}", own));
    catalogue.add(own, is_spin ? fmt::format("<sigma^x> of {}, mean over the cells", name)
                               : fmt::format("<{}^2>, mean over the cells", name));
    FieldPolynomial sum =
        is_spin ? sampler.continuous.front().spins->transverse[number] : FieldPolynomial{};
    for (int k = number * cells; k < (number + 1) * cells && !is_spin; ++k)
      add_product(sum, {{k}, {k}}, 1);
    catalogue.add_plan(mean_of_polynomial(
        std::move(sum),
        {{own, 1.0 / cells}, {"internal_energy", -field / catalogue.lattice().ndim}}));
  }
}

}  // namespace dqmc
