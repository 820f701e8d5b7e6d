#include "core/fermion/fermions.hpp"

#include <algorithm>
#include <cmath>

namespace dqmc {

int Fermions::flavors() const {
  int count = 0;
  for (const Sector& sector : sectors) count += sector.flavors;
  return count;
}

double Fermions::largest_coupling() const {
  double largest = 0;
  for (int site = 0; site < lattice.ndim; ++site) largest = std::max(largest, coupling_at(site));
  return largest;
}

int Fermions::matrices() const { return 1 + std::ranges::max(sectors, {}, &Sector::matrix).matrix; }

int Fermions::copies() const { return sectors.front().mixes ? 1 : flavors() / matrices(); }

double Fermions::growth_with(const std::vector<double>& field_sizes) const {
  double on_site = 0;
  for (int i = 0; i < std::ssize(lattice.energy); ++i) {
    on_site = std::max(on_site,
                       (field_sizes.empty() ? 0 : field_sizes[i]) + std::abs(log_fugacity(mu, i)));
  }
  return time.dtau * lattice.hopping_bound() + on_site;
}

Fermions Fermions::with_spare_modes() const {
  Fermions wider = *this;
  wider.spare_modes = 2;
  if (layers.hoppings.empty()) wider.layers.hoppings = {lattice};
  for (Lattice& graph : wider.layers.hoppings) graph.ndim = wider.modes();
  for (FieldLayer& layer : wider.layers.of_fields) {
    if (!layer.order.empty()) layer.order.insert(layer.order.end(), {modes(), modes() + 1});
  }
  if (wider.trial) wider.trial->has_spare_modes = true;
  return wider;
}

}  // namespace dqmc
