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
        if (is_second[step.bond]) continue;
        const int neighbour = site_before({step.bond, -step.direction});
        if (signs[neighbour] == signs[site]) return {};
        if (signs[neighbour] == 0) pending.push_back(neighbour);
        signs[neighbour] = -signs[site];
      }
    }
  }
  return signs;
}

double Lattice::hopping_bound() const {
  std::vector<double> sums(ndim);
  for (int b = 0; b < bonds(); ++b) {
    for (const int site : {l_bonds[b].i, l_bonds[b].j}) sums[site] += magnitude(hopping[b]);
  }
  return std::ranges::max(sums);
}

bool Lattice::is_complex() const {
  for (int axis = 0; crystal && axis < 3; ++axis) {
    if (grid().sides()[axis] > 1 && crystal->boundaries[axis].phase().im != 0) return true;
  }
  return std::ranges::any_of(hopping, [](Complex value) { return value.im != 0; });
}

std::vector<int> Lattice::hoppings_along_x() const {
  std::vector<int> kinds;
  for (int kind = 0; crystal && kind < std::ssize(steps_of_hopping); ++kind) {
    const Vector& x = crystal->cell.vectors[0];
    if (abs2(crystal->reach_along_x(crystal->cell.hoppings[kind])) > 1e-18 * dot(x, x) &&
        std::ranges::any_of(steps_of_hopping[kind], &Step::direction)) {
      kinds.push_back(kind);
    }
  }
  return kinds;
}

}  // namespace dqmc
