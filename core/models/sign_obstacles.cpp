#include "core/models/sign_obstacles.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <numeric>

#include "core/base/linked_sets.hpp"

namespace dqmc {
namespace {

// Each site is there twice, and a hopping leads to the other copy. An odd loop then joins the two.
bool has_odd_loop(const Hamiltonian& hamiltonian) {
  const int sites = hamiltonian.lattice.ndim;
  LinkedSets copies(2 * sites);
  for (const Element& own : hamiltonian.all_hoppings()) {
    if (own.value.re != 0) copies.link(own.row % sites, sites + own.column % sites);
  }
  return std::ranges::any_of(copies.sets(), [&](const std::vector<int>& members) {
    return std::ranges::count(members, members.front() + sites) > 0;
  });
}

bool is_off_half_filling(const Hamiltonian& hamiltonian, double mu, std::optional<double> density) {
  const std::vector<double>& energy = hamiltonian.lattice.energy;
  if (const auto& projected = hamiltonian.projected)
    density = std::reduce(projected->particles.begin(), projected->particles.end(), 0.0) /
              hamiltonian.lattice.ndim;
  if (density && *density != hamiltonian.flavors / 2.0) return true;
  return std::ranges::count(energy, density ? energy.front() : mu) < std::ssize(energy);
}

// To keep the sign of a repulsion, each product of two densities takes its size from U.
bool lacks_u(const Hamiltonian& hamiltonian) {
  const int sites = hamiltonian.lattice.ndim;
  std::vector<double> u = hamiltonian.lattice.interaction;
  for (const int b : hamiltonian.neighbour_bonds()) {
    for (const int site : {hamiltonian.lattice.l_bonds[b].i, hamiltonian.lattice.l_bonds[b].j})
      u[site] -= std::abs(hamiltonian.v);
  }
  for (const Square& square : hamiltonian.squares) {
    if (square.source != Square::kOfDensities || square.strength > 0) continue;
    for (const Element& own : square.op) {
      if (own.row < sites) u[own.row] += 4 * square.strength * abs2(own.value);
    }
  }
  return hamiltonian.flavors > 1 && std::ranges::min(u) < -1e-12;
}

}  // namespace

std::vector<std::string> explain_sign_problem(const Hamiltonian& hamiltonian, double mu,
                                              std::optional<double> density) {
  std::vector<std::string> causes;
  if (is_off_half_filling(hamiltonian, mu, density))
    causes.emplace_back("the filling or the sites' energies favour particles or holes");
  if (has_odd_loop(hamiltonian)) causes.emplace_back("the hoppings are not bipartite");
  if (lacks_u(hamiltonian))
    causes.emplace_back("on some site U is less than the interactions between densities add up to");
  if (causes.empty()) causes.emplace_back("some term or trial state does not keep that symmetry");
  std::string why = fmt::format(
      "why: a repulsion needs the symmetry of particles and holes, but {}; an attraction needs "
      "time "
      "reversal for every field",
      fmt::join(causes, ", and "));
  if (hamiltonian.flavors % 2 != 0) why += ", and an even number of flavours";
  if (hamiltonian.flavors % 2 != 0 && hamiltonian.flavors > 1)
    why = "why: the number of flavours is odd, so their determinants do not pair up";
  return {why,
          "advice: begin with a small lattice and a short length in tau, and watch the observable "
          "sign; the keys sampler.decouple_* give other fields, whose sign may be better"};
}

}  // namespace dqmc
