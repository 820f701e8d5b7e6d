// Averages over a Hamiltonian's point group. An operation takes an operator to a multiple of itself
// or of another, in some cell. The values that it so relates are equal but for a sign, for noise,
// and for the Trotter error of the checkerboard, which singles out some bonds.
#pragma once

#include "core/lattice/point_group.hpp"
#include "core/measure/catalogue.hpp"

namespace dqmc {

class PointAverage {
 public:
  // For rows of these observables, which the catalogue measures.
  PointAverage(const Catalogue& catalogue, const ObservableSet& observables,
               const std::vector<PointOperation>& operations);

  // For rows that hold only the values at these places, which must include whole orbits.
  [[nodiscard]] PointAverage part(const std::vector<Index>& places) const;
  // Replaces each value by the mean of those that are related to it.
  void apply(std::span<double> rows) const;

 private:
  struct Member {
    Index place;
    double sign;  // 0 if the symmetry makes the value 0
  };

  Index length_;
  std::vector<Member> members_;
  std::vector<Index> ends_;  // of each orbit among them
};

}  // namespace dqmc
