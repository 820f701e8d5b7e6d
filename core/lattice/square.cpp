#include <algorithm>
#include <tuple>

#include "core/lattice/lattice.hpp"

namespace dqmc {
namespace {

// The bond from `origin` in the + direction of `axis`.
struct Link {
  int family;
  Bond bond;
  int origin;
  int axis;
};

// Bonds start on sites with x + y even; the families are +x, +y, −x, −y. The seam of an odd
// periodic side breaks that pattern, so a bond takes the first free family from its own on.
std::vector<Link> coloured_links(Grid grid, std::array<bool, 2> periodic) {
  std::vector<Link> links;
  std::vector<unsigned> families_at(grid.cells());
  for (int site = 0; site < grid.cells(); ++site) {
    for (const int axis : {0, 1}) {
      const int side = axis == 0 ? grid.lx : grid.ly;
      const int coordinate = axis == 0 ? site / grid.ly : site % grid.ly;
      if (side == 1 || (coordinate + 1 == side && !periodic.at(axis))) continue;
      const int end = grid.shift(site, axis == 0 ? grid.ly : 1);
      int family = axis + 2 * grid.parity(site);
      while (((families_at[site] | families_at[end]) >> family & 1U) != 0) ++family;
      families_at[site] |= 1U << family;
      families_at[end] |= 1U << family;
      links.push_back(
          {family, grid.parity(site) == 0 ? Bond{site, end} : Bond{end, site}, site, axis});
    }
  }
  std::ranges::sort(links, {},
                    [](const Link& link) { return std::tuple(link.family, link.bond.i); });
  return links;
}

Step reversed(Step step) { return {step.bond, -step.direction}; }

}  // namespace

Lattice square_lattice(std::array<int, 2> size, std::array<bool, 2> periodic) {
  const Grid grid{size[0], size[1]};
  Lattice lattice;
  lattice.ndim = grid.cells();

  const std::vector<Link> links = coloured_links(grid, periodic);
  std::vector<Step> along_x(grid.cells());
  std::vector<Step> along_y(grid.cells());
  for (int b = 0; b < std::ssize(links); ++b) {
    const Link& link = links[b];
    lattice.l_bonds.push_back(link.bond);
    (link.axis == 0 ? along_x : along_y)[link.origin] = {b, link.bond.i == link.origin ? 1 : -1};
    if (b + 1 == std::ssize(links) || links[b + 1].family != link.family) {
      lattice.family_begin.push_back(b + 1);
    }
  }

  std::vector<int> plaquette_at(grid.cells(), -1);
  for (int site = 0; site < grid.cells(); ++site) {
    if (along_x[site].direction == 0 || along_y[site].direction == 0) continue;
    plaquette_at[site] = lattice.plaquettes();
    lattice.plaquette_steps.insert(
        lattice.plaquette_steps.end(),
        {along_x[site], along_y[grid.shift(site, grid.ly)], reversed(along_x[grid.shift(site, 1)]),
         reversed(along_y[site])});
    lattice.plaquette_begin.push_back(static_cast<int>(lattice.plaquette_steps.size()));
  }
  const bool all_periodic = (periodic[0] || grid.lx == 1) && (periodic[1] || grid.ly == 1);
  lattice.translations = {grid, all_periodic, std::move(along_x), std::move(plaquette_at)};
  return lattice;
}

}  // namespace dqmc
