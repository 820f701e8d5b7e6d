#include "core/models/squares.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"

namespace dqmc {
namespace {

bool takes_spin(ChannelOfU channel, double u) {
  return channel == ChannelOfU::kSpin || (channel == ChannelOfU::kReal && u > 0);
}

// With x = n − N/2, V x_i x_j = ±V/2 [(x_i ± x_j)² − x_i² − x_j²], and x² is twice the term of U.
std::vector<double> remaining_u(const Hamiltonian& hamiltonian, ChannelOfV channel) {
  const Lattice& lattice = hamiltonian.lattice;
  std::vector<double> u = lattice.interaction;
  for (const int b : hamiltonian.neighbour_bonds()) {
    for (const int site : {lattice.l_bonds[b].i, lattice.l_bonds[b].j})
      u[site] += channel == ChannelOfV::kSum ? -hamiltonian.v : hamiltonian.v;
  }
  for (std::size_t i = 0; i < hamiltonian.u_of_long_range.size(); ++i)
    u[i] -= hamiltonian.u_of_long_range[i];
  // So that U = zV leaves nothing.
  for (double& own : u)
    own = hamiltonian.flavors > 1 && std::abs(own) > 1e-13 * std::abs(hamiltonian.v) ? own : 0;
  return u;
}

// U Σ_{a<b} (n_a − ½)(n_b − ½) is U/2 (n − N/2)², and also −U/2 Σ_{a<b} (n_a − n_b)².
void add_u(const Hamiltonian& hamiltonian, ChannelOfU channel, const std::vector<double>& u,
           Squares& squares) {
  const int sites = hamiltonian.lattice.ndim;
  // The field needs a place even where nothing interacts, and the plain model has one on each site.
  const bool keeps_zeros = hamiltonian.is_plain() ||
                           (hamiltonian.neighbour_bonds().empty() && hamiltonian.squares.empty() &&
                            hamiltonian.driven.empty() && std::ranges::count(u, 0) == sites);
  for (int i = 0; i < sites; ++i) {
    if (u[i] == 0 && !keeps_zeros) continue;
    if (u[i] == 0 || !takes_spin(channel, u[i])) {
      squares.list.push_back({replicated({{i, i, {1, 0}}}, sites, squares.tracked),
                              hamiltonian.flavors / 2.0, u[i] / 2, Square::kOfU});
      continue;
    }
    for (int a = i; a < squares.tracked * sites; a += sites) {
      for (int b = a + sites; b < squares.tracked * sites; b += sites)
        squares.list.push_back({{{a, a, {1, 0}}, {b, b, {-1, 0}}}, 0, -u[i] / 2, Square::kOfU});
    }
  }
}

// For one flavour, x_i x_j = ¼ − ½ (z c†_i c_j + h.c.)² with any phase z. The bond's own keeps the
// result the same in every gauge.
void add_v(const Hamiltonian& hamiltonian, ChannelOfV channel, Squares& squares) {
  const Lattice& lattice = hamiltonian.lattice;
  for (const int b : hamiltonian.neighbour_bonds()) {
    const auto [i, j] = lattice.l_bonds[b];
    const Complex t = lattice.hopping[b];
    const Complex z = t.im == 0 ? Complex{1, 0} : (1 / magnitude(t)) * t;
    const bool is_sum = channel == ChannelOfV::kSum;
    const OneBody op = channel == ChannelOfV::kBond
                           ? OneBody{{i, j, z}, {j, i, conj(z)}}
                           : OneBody{{i, i, {1, 0}}, {j, j, {is_sum ? 1.0 : -1.0, 0}}};
    squares.list.push_back({replicated(op, lattice.ndim, squares.tracked),
                            is_sum ? 1.0 * hamiltonian.flavors : 0,
                            (is_sum ? 0.5 : -0.5) * hamiltonian.v, Square::kOfV});
  }
}

}  // namespace

Squares squares_of(const Hamiltonian& hamiltonian, Channels channels, bool tracks_all) {
  const int flavors = hamiltonian.flavors;
  if (channels.of_v == ChannelOfV::kBond && flavors != 1)
    throw Refusal("sampler.decouple_V",
                  fmt::format("bond needs one flavour, and the model has {}", flavors));
  const std::vector<double> u = remaining_u(hamiltonian, channels.of_v);
  const bool has_pairs = std::ranges::any_of(
      u, [&](double own) { return own != 0 && takes_spin(channels.of_u, own); });
  const bool is_polarized =
      hamiltonian.is_polarized() ||
      (hamiltonian.projected && hamiltonian.projected->tracked > hamiltonian.tracked());
  Squares squares{{}, tracks_all || has_pairs || is_polarized ? flavors : hamiltonian.tracked()};
  if (squares.tracked > kMostTrackedFlavors) {
    throw Refusal(
        is_polarized ? "model.particles"
        : has_pairs  ? "sampler.decouple_U"
                     : "sampler.symmetry",
        fmt::format(
            "this gives each flavour a matrix of its own, and the limit for that is {} flavours",
            kMostTrackedFlavors));
  }
  add_u(hamiltonian, channels.of_u, u, squares);
  add_v(hamiltonian, channels.of_v, squares);
  for (const std::vector<Square>* list : {&hamiltonian.squares, &hamiltonian.driven}) {
    for (Square square : *list) {
      square.op =
          replicated(square.op, hamiltonian.lattice.ndim, squares.tracked / hamiltonian.tracked());
      squares.list.push_back(std::move(square));
    }
  }
  return squares;
}

}  // namespace dqmc
