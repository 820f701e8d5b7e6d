#include "core/config/remarks.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

namespace dqmc {
namespace {

Index repeated_bonds(const Lattice& lattice) {
  std::set<std::pair<int, int>> pairs;
  for (const Bond bond : lattice.l_bonds) pairs.insert(std::minmax(bond.i, bond.j));
  return lattice.bonds() - std::ssize(pairs);
}

}  // namespace

std::vector<std::string> remarks_on(const Config& config) {
  const Lattice& lattice = config.lattice;
  std::vector<std::string> remarks;
  if (const auto& crystal = lattice.crystal;
      crystal && std::ranges::any_of(crystal->cell.hoppings, [&](const Hopping& hopping) {
        return crystal->is_too_thin_for(hopping);
      })) {
    remarks.emplace_back(
        "note: lattice.size: hoppings between equal orbitals are left out where they go round a "
        "periodic direction that is one cell wide");
  }
  std::ranges::copy(config.model.remarks, std::back_inserter(remarks));
  for (const std::string& name : config.unused_parameters)
    remarks.push_back(
        fmt::format("warning: parameters.{} has no effect, because no formula uses it", name));
  if (const Index count = config.given.bond_order.empty() ? 0 : repeated_bonds(lattice);
      count > 0) {
    remarks.push_back(
        fmt::format("warning: lattice.l_bonds: {} of the bonds join sites that another joins too, "
                    "and their hoppings add up; a bond brings its own way back, so list it once",
                    count));
  }
  if (const auto warning = trotter_warning(config)) remarks.push_back("warning: " + *warning);
  return remarks;
}

// The error is dτ² times commutators: of the hopping with a site's own terms, and of the families
// or the interactions with each other. The limit is twice the common rule U t dτ² ≤ 1/8 for the
// square lattice.
double longest_safe_step(const Config& config) {
  const Lattice& lattice = config.fermions().lattice;
  std::vector<double> steps(lattice.ndim);
  for (int b = 0; b < lattice.bonds() && !lattice.energy.empty(); ++b) {
    const auto [i, j] = lattice.l_bonds[b];
    const double step = std::abs(lattice.energy[i] - lattice.energy[j]);
    const double hopping = magnitude(lattice.hopping[b]) +
                           (lattice.spin_hopping.empty() ? 0 : lattice.spin_hopping[b].size());
    for (const int site : {i, j})
      steps[site] += hopping * (config.fermions().coupling_at(site) + step);
  }
  double size = std::ranges::max(steps);
  if (config.fermions().layers.splits_fields)
    size = std::max(size, abs2(std::ranges::max(config.fermions().further_couplings)) / 2);
  if (!config.couplings.exact_kinetic && lattice.nfam() > 1)
    size = std::max(size, abs2(lattice.hopping_bound()) / 2);
  // The lattice lacks the hoppings that are typed as terms.
  if (const auto& graphs = config.fermions().layers.hoppings;
      !config.couplings.terms.empty() && !graphs.empty()) {
    const double hopping = graphs.front().hopping_bound();
    for (const double u : lattice.interaction)
      size = std::max(size, hopping * std::max(std::abs(u), hopping / 2));
  }
  size = std::max(size, abs2(config.couplings.largest_frequency()));
  return 1 / std::sqrt(size);
}

std::optional<std::string> trotter_warning(const Config& config) {
  const double longest = longest_safe_step(config);
  if (config.limits.dtau || config.time.dtau <= longest * (1 + 1e-9)) return std::nullopt;
  return fmt::format(
      "the Trotter error is large at time.dtau = {:.3g}, and no error bar shows it; use at most "
      "{:.2g}, or leave time.dtau out for the limit dtau = 0",
      config.time.dtau, longest / std::sqrt(2.0));
}

}  // namespace dqmc
