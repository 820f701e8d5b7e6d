// The ways to share the particles among the parts of the modes that no term joins.
#pragma once

#include <map>
#include <vector>

#include "core/models/search/mean_field.hpp"

namespace dqmc {

// A part is a set of modes that hoppings connect, such as one spin of one band. H keeps its number
// of particles, unless a square turns spins.
class NumberSectors {
 public:
  using Numbers = std::vector<int>;      // of each part
  static constexpr int kMostParts = 40;  // that a search takes on

  NumberSectors(const Hamiltonian& hamiltonian, const AllTerms& terms, bool has_list);

  [[nodiscard]] int parts() const { return static_cast<int>(parts_.size()); }
  // Whether any particle can go to another part.
  [[nodiscard]] bool has_choice() const;
  // Those of the lowest free levels, with so many particles in each flavour or in all.
  Numbers of_free_levels(const std::vector<int>& particles);
  // How many particles a search moves at once, from many down to one.
  [[nodiscard]] std::vector<int> steps() const;
  // With `step` particles moved from one part to another, in one flavour or in all.
  [[nodiscard]] std::vector<Numbers> neighbours(const Numbers& numbers, int step) const;
  // With the flavours filled one after the other.
  Numbers polarized(int total);
  // The lowest levels of each part.
  ChosenTrial trial_of(const Numbers& numbers);
  // ⟨H⟩ in that state.
  double mean_field_energy(const Numbers& numbers);

 private:
  // The first change of the one-body terms that leaves no part with a degenerate last level.
  int lifting_for(const Numbers& numbers);
  const Levels& levels(int lifting, int part);
  [[nodiscard]] int flavor_of(int part) const { return parts_[part].front() / terms_.sites; }
  [[nodiscard]] bool may_move(int from, int to) const;
  [[nodiscard]] Numbers in_standard_order(Numbers numbers) const;

  AllTerms terms_;       // with spins along the axis of the one-body terms, if they have one
  SpinBlock to_axis_{};  // that rotation
  bool mixes_;
  bool has_list_;
  bool is_symmetric_;
  std::vector<OneBody> liftings_;
  std::vector<std::vector<int>> parts_;
  std::vector<std::pair<int, int>> places_;  // of each mode: its part, and its place there
  int parts_of_flavor_ = 0;                  // if all flavours have the same, and otherwise 0
  std::map<std::pair<int, int>, Levels> levels_;
  std::map<Numbers, double> energies_;
};

}  // namespace dqmc
