#include "core/models/local_moments.hpp"

#include <algorithm>
#include <cmath>

#include "core/models/exchange.hpp"

namespace dqmc {
namespace {

// The U of each site whose number is conserved, and 0 for the others.
std::vector<double> u_of_conserved_sites(const Hamiltonian& hamiltonian, const LaidTerms& terms) {
  const int sites = hamiltonian.lattice.ndim;
  std::vector<double> u = hamiltonian.lattice.interaction;
  for (int i = 0; i < sites; ++i) u[i] += terms.two_body.at({i, i}, {sites + i, sites + i}).re;
  const auto exclude_hops = [&](const OneBody& op) {
    for (const Element& own : op) {
      if (own.row % sites != own.column % sites) u[own.row % sites] = 0;
    }
  };
  OneBody one_body = hamiltonian.kinetic();
  add_scaled(one_body, 1, hamiltonian.fields);
  add_scaled(one_body, 1, terms.one_body);
  exclude_hops(merged(std::move(one_body)));
  for (const Square& square : hamiltonian.squares) exclude_hops(square.op);
  for (const SiteClass& own : terms.two_body.site_classes()) {
    for (const int site : own) {
      if (std::count(own.begin(), own.begin() + 2, site) !=
          std::count(own.begin() + 2, own.end(), site))
        u[site] = 0;
    }
  }
  return u;
}

}  // namespace

// Of weight · :D D†:, one square has the part with the spins, and weight · (P + h.c. − x_i x_j/2),
// where P moves a pair and x = n − 1.
double couple_charges_of_moments(const Hamiltonian& hamiltonian, const ModelOptions& options,
                                 LaidTerms& terms) {
  if (options.flavors != 2 || options.has_phonons() || !options.bosons.empty() ||
      options.long_range)
    return 0;
  const std::vector<double> u = u_of_conserved_sites(hamiltonian, terms);
  TwoBody& two_body = terms.two_body;
  double least = 0;
  for (const auto [i, j] : interacting_pairs(two_body)) {
    const double weight = singlet_exchange(two_body, {i, j});
    const double own = std::max(u[i], u[j]);
    if (own <= 0 || weight == 0) continue;
    least = least == 0 ? own : std::min(least, own);
    two_body.add({i, j}, {two_body.mode(1, i), two_body.mode(1, j)}, {weight, 0});
    two_body.add({j, i}, {two_body.mode(1, j), two_body.mode(1, i)}, {weight, 0});
    terms.add_density_product({i, j}, -weight / 2, options.flavors);
  }
  return least;
}

double charged_share(double u, TimeGrid time) {
  return time.is_thermal() ? 1 / (1 + std::exp(time.beta() * u / 2)) : 0;
}

}  // namespace dqmc
