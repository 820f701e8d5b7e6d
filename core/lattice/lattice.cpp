#include "core/lattice/lattice.hpp"

#include <algorithm>

namespace dqmc {

std::vector<int> Lattice::family_lengths() const {
  std::vector<int> lengths(nfam());
  for (int f = 0; f < nfam(); ++f) lengths[f] = family_begin[f + 1] - family_begin[f];
  return lengths;
}

int Lattice::longest_family() const { return nfam() > 0 ? std::ranges::max(family_lengths()) : 0; }

std::vector<std::vector<Step>> Lattice::stars() const {
  std::vector<std::vector<Step>> result(ndim);
  for (int b = 0; b < bonds(); ++b) {
    result[l_bonds[b].i].push_back({b, 1});
    result[l_bonds[b].j].push_back({b, -1});
  }
  return result;
}

std::vector<int> Lattice::sublattice_signs() const {
  const auto leaving = stars();
  std::vector<int> signs(ndim);
  for (int root = 0; root < ndim; ++root) {
    if (signs[root] != 0) continue;
    signs[root] = 1;
    for (std::vector<int> pending{root}; !pending.empty();) {
      const int site = pending.back();
      pending.pop_back();
      for (const Step step : leaving[site]) {
        const int neighbour = site_before({step.bond, -step.direction});
        if (signs[neighbour] == signs[site]) return {};
        if (signs[neighbour] == 0) pending.push_back(neighbour);
        signs[neighbour] = -signs[site];
      }
    }
  }
  return signs;
}

}  // namespace dqmc
