#include "core/models/mode_hoppings.hpp"

#include <algorithm>
#include <map>

#include "core/lattice/families.hpp"

namespace dqmc {
namespace {

// Between two sites, or on one, where only the element above the diagonal counts.
struct SpinBond {
  Bond sites;
  SpinBlock hopping;
};

using SpinBlocks = std::map<std::pair<int, int>, SpinBlock>;

// Hoppings that are typed as terms then cost what the lattice's own would.
void join_bonds(SpinBlocks& blocks, std::vector<std::vector<SpinBond>>& families) {
  for (std::vector<SpinBond>& family : families) {
    for (auto& [ends, hopping] : family) {
      if (const auto own = blocks.extract(std::minmax(ends.i, ends.j)))
        hopping = hopping + (ends.i < ends.j ? own.mapped() : own.mapped().adjoint());
    }
    std::erase_if(family, [](const SpinBond& own) { return own.hopping.size() == 0; });
  }
}

std::vector<std::vector<SpinBond>> spin_families(const Hamiltonian& hamiltonian) {
  const Lattice& lattice = hamiltonian.lattice;
  const int sites = lattice.ndim;
  std::vector<std::vector<SpinBond>> families(lattice.nfam());
  for (int f = 0; f < lattice.nfam(); ++f) {
    for (int b = lattice.family_begin[f]; b < lattice.family_begin[f + 1]; ++b)
      families[f].push_back({lattice.l_bonds[b], lattice.hopping_block(b)});
  }
  SpinBlocks blocks;
  for (const auto [row, column, value] : hamiltonian.fields) {
    if (std::pair(row % sites, row) < std::pair(column % sites, column))
      blocks[{row % sites, column % sites}].at.at(row / sites).at(column / sites) = -value;
  }
  if (hamiltonian.has_terms) join_bonds(blocks, families);
  Families colouring(sites);
  for (const auto& [ends, block] : blocks) {
    const Bond bond{ends.first, ends.second};
    const std::size_t family = lattice.nfam() + colouring.take(bond);
    families.resize(std::max(families.size(), family + 1));
    families[family].push_back({bond, block});
  }
  return families;
}

}  // namespace

// Where flavours mix, a family becomes two: of the hops that keep the spin, and of those that turn
// it. Time reversal maps each onto itself, so the splitting keeps that symmetry.
std::vector<Lattice> mode_hoppings(const Hamiltonian& hamiltonian, ModeLayout layout) {
  const int sites = hamiltonian.lattice.ndim;
  const int spins = layout.modes / sites;
  std::vector<Lattice> graphs(layout.matrices, Lattice{.ndim = layout.modes});
  const auto families = spin_families(hamiltonian);
  for (int matrix = 0; matrix < layout.matrices; ++matrix) {
    Lattice& graph = graphs[matrix];
    const int flavor = matrix % hamiltonian.tracked();
    for (int k = 0; k < std::ssize(families) * spins; ++k) {
      for (const auto& [ends, block] : families[k / spins]) {
        for (int from = 0; from < spins; ++from) {
          const int to = (from + k) % spins;
          const Complex hopping = block.at.at(flavor + from).at(flavor + to);
          if (spins > 1 && abs2(hopping) == 0) continue;
          graph.l_bonds.push_back({from * sites + ends.i, to * sites + ends.j});
          graph.hopping.push_back(hopping);
        }
      }
      if (graph.bonds() > graph.family_begin.back()) graph.family_begin.push_back(graph.bonds());
    }
  }
  return graphs;
}

}  // namespace dqmc
