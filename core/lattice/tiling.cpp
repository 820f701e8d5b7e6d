// From a crystal to bond families.
#include <algorithm>
#include <tuple>

#include "core/lattice/families.hpp"
#include "core/lattice/lattice.hpp"
#include "core/lattice/magnetic_field.hpp"

namespace dqmc {
namespace {

struct Edge {
  Bond bond;
  int kind;
  int cell;
  int family = -1;
  int direction = 1;
};

std::vector<Edge> edges_of(const Crystal& crystal) {
  std::vector<Edge> edges;
  for (int kind = 0; kind < std::ssize(crystal.cell.hoppings); ++kind) {
    const Hopping& hopping = crystal.cell.hoppings[kind];
    for (int cell = 0; cell < crystal.grid.cells(); ++cell) {
      const auto image = crystal.image(cell, hopping);
      if (!image) continue;
      const Bond bond{cell * crystal.orbitals() + hopping.from,
                      image->cell * crystal.orbitals() + hopping.to};
      edges.push_back({bond, kind, cell});
    }
  }
  return edges;
}

// Each bond takes the first family that is free at both ends. On the square lattice the t bonds
// first start on sites with x + y even, in the families +x, +y, −x and −y, wherever the seam of an
// odd side allows it.
void colour(const Crystal& crystal, std::vector<Edge>& edges) {
  Families families(crystal.grid.cells() * crystal.orbitals());
  for (Edge& edge : edges) {
    if (!crystal.square || edge.kind > 1) break;
    const int parity = crystal.grid.parity(edge.cell);
    if (parity == 1) edge = {{edge.bond.j, edge.bond.i}, edge.kind, edge.cell, -1, -1};
    const int family = edge.kind + 2 * parity;
    if (families.first_free(edge.bond, family) == family)
      edge.family = families.take(edge.bond, family);
  }
  for (Edge& edge : edges) {
    if (edge.family < 0) edge.family = families.take(edge.bond);
  }
}

// What all flavours share, and the rest. `fields` has one for each of the crystal's fluxes.
std::pair<Complex, SpinBlock> hopping_of(const Crystal& crystal,
                                         const std::vector<MagneticField>& fields,
                                         const Edge& edge) {
  const Hopping& hopping = crystal.cell.hoppings[edge.kind];
  Complex phase = crystal.image(edge.cell, hopping).value_or(Crystal::Image{}).phase;
  if (fields.size() == 1) phase = phase * fields.front().of_hopping(edge.cell, hopping);
  Complex shared = hopping.amplitude * phase;
  SpinBlock rest = phase * hopping.with_spin.value_or(SpinBlock{});
  if (crystal.has_different_fluxes()) {
    for (int flavor = 0; flavor < 2; ++flavor) {
      Complex& own = rest.at.at(flavor).at(flavor);
      own = (own + shared) * fields[flavor].of_hopping(edge.cell, hopping);
    }
    shared = {};
  }
  return edge.direction > 0 ? std::pair(shared, rest) : std::pair(conj(shared), rest.adjoint());
}

Step reversed(Step step) { return {step.bond, -step.direction}; }

void add_plaquettes(const Crystal& crystal, Lattice& lattice) {
  const Grid grid = crystal.grid;
  const std::vector<Step>& along_x = lattice.steps_of_hopping[0];
  const std::vector<Step>& along_y = lattice.steps_of_hopping[1];
  lattice.plaquette_at.assign(grid.cells(), -1);
  for (int site = 0; site < grid.cells(); ++site) {
    if (along_x[site].direction == 0 || along_y[site].direction == 0) continue;
    lattice.plaquette_at[site] = lattice.plaquettes();
    lattice.plaquette_steps.insert(
        lattice.plaquette_steps.end(),
        {along_x[site], along_y[grid.shift(site, grid.ly)], reversed(along_x[grid.shift(site, 1)]),
         reversed(along_y[site])});
    lattice.plaquette_begin.push_back(static_cast<int>(lattice.plaquette_steps.size()));
  }
}

}  // namespace

Lattice tile(const Crystal& crystal) {
  std::vector<Edge> edges = edges_of(crystal);
  colour(crystal, edges);
  std::ranges::sort(edges, {},
                    [](const Edge& edge) { return std::tuple(edge.family, edge.bond.i); });

  const bool has_spin = crystal.has_different_fluxes() ||
                        std::ranges::any_of(crystal.cell.hoppings, [](const Hopping& own) {
                          return own.with_spin.has_value();
                        });
  std::vector<MagneticField> fields;
  fields.reserve(crystal.flux.size());
  for (int flavor = 0; flavor < std::ssize(crystal.flux); ++flavor)
    fields.emplace_back(crystal, flavor);
  Lattice lattice;
  lattice.ndim = crystal.grid.cells() * crystal.orbitals();
  lattice.steps_of_hopping.assign(crystal.cell.hoppings.size(),
                                  std::vector<Step>(crystal.grid.cells()));
  for (int b = 0; b < std::ssize(edges); ++b) {
    const Edge& edge = edges[b];
    lattice.l_bonds.push_back(edge.bond);
    const auto [shared, rest] = hopping_of(crystal, fields, edge);
    lattice.hopping.push_back(shared);
    lattice.scale.push_back(crystal.cell.hoppings[edge.kind].scale);
    if (has_spin) lattice.spin_hopping.push_back(rest);
    lattice.steps_of_hopping[edge.kind][edge.cell] = {b, edge.direction};
    if (b + 1 == std::ssize(edges) || edges[b + 1].family != edge.family) {
      lattice.family_begin.push_back(b + 1);
    }
  }
  if (crystal.square) add_plaquettes(crystal, lattice);
  lattice.crystal = crystal;
  return lattice;
}

}  // namespace dqmc
