// A lattice is a table; nothing after the generators knows its shape.
#pragma once

#include <array>
#include <optional>
#include <vector>

#include "core/model/slice_operator.hpp"

namespace dqmc {

// A bond walked from i to j (direction +1) or against it (−1). Direction 0 is no bond.
struct Step {
  int bond = 0;
  int direction = 0;
};

// The cells of a generated lattice: site = x · ly + y, from 0.
struct Grid {
  int lx;
  int ly;

  [[nodiscard]] DQMC_HOST_DEVICE int cells() const { return lx * ly; }
  // A displacement is numbered as the site it takes the origin to. Sums wrap round.
  [[nodiscard]] DQMC_HOST_DEVICE int shift(int site, int displacement) const {
    return (site / ly + displacement / ly) % lx * ly + (site % ly + displacement % ly) % ly;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int parity(int site) const { return (site / ly + site % ly) % 2; }
};

struct Translations {
  Grid grid;
  bool periodic;                  // in every direction that has bonds
  std::vector<Step> along_x;      // from each site
  std::vector<int> plaquette_at;  // the one above and to the right of each site, or −1
};

struct Lattice {
  int ndim = 0;
  std::vector<int> family_begin{0};
  std::vector<Bond> l_bonds;
  std::vector<int> plaquette_begin{0};
  std::vector<Step> plaquette_steps;
  std::optional<Translations> translations;

  [[nodiscard]] int nfam() const { return static_cast<int>(family_begin.size()) - 1; }
  [[nodiscard]] int bonds() const { return static_cast<int>(l_bonds.size()); }
  [[nodiscard]] int plaquettes() const { return static_cast<int>(plaquette_begin.size()) - 1; }
  [[nodiscard]] std::vector<int> family_lengths() const;
  [[nodiscard]] int longest_family() const;
  [[nodiscard]] int site_before(Step step) const {
    return step.direction > 0 ? l_bonds[step.bond].i : l_bonds[step.bond].j;
  }
  // The steps that leave each site.
  [[nodiscard]] std::vector<std::vector<Step>> stars() const;
  // ±1 on the two sublattices, +1 on the first site of each connected part; empty if not bipartite.
  [[nodiscard]] std::vector<int> sublattice_signs() const;
};

Lattice square_lattice(std::array<int, 2> size, std::array<bool, 2> periodic);

}  // namespace dqmc
