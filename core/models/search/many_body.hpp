// Exact diagonalization among a few active orbitals, above a core that stays filled.
#pragma once

#include <cstdint>
#include <vector>

#include "core/models/search/mean_field.hpp"

namespace dqmc {

struct ActiveSpace {
  static constexpr int kMostOrbitals = 16;

  std::vector<Wave> core;
  std::vector<Wave> orbitals;
  std::vector<int> flavors;  // of each orbital; all 0 if spins mix
  // Among the orbitals: their total, or the number in each flavour.
  std::vector<int> particles;
};

// The many-body levels that a state has weight in, from the lowest up.
struct Weights {
  std::vector<double> energies;
  std::vector<double> weights;

  [[nodiscard]] double between(double low, double high) const;
  // ⟨H e^{−length H}⟩ / ⟨e^{−length H}⟩
  [[nodiscard]] double energy_after(double length) const;
};

// Its waves are written in the active orbitals, and its energies leave out that of the core.
class ManyBody {
 public:
  ManyBody(const AllTerms& terms, const ActiveSpace& space);

  // The determinant that comes nearest to an eigenstate.
  struct Likeness {
    double energy;  // of the eigenstate
    std::vector<Wave> orbitals;
  };
  // For the lowest few levels of each sector, up to `window` above the ground state's, in the order
  // of their energies. Real determinants come first, where there are any.
  [[nodiscard]] std::vector<Likeness> low_states(double window) const;
  [[nodiscard]] Weights weights_of(const std::vector<Wave>& determinant) const;

 private:
  class Krylov;
  // An amplitude for each pattern of occupied orbitals, which are the bits of the index.
  using State = std::vector<Complex>;
  struct Entry {
    int pattern;
    Complex value;
  };

  [[nodiscard]] std::vector<Wave> nearest_determinant(State state) const;

  int orbitals_;
  std::vector<int> flavors_;
  std::vector<std::vector<Entry>> columns_;  // of H, for each pattern
  // The patterns that H connects. They tell all that it conserves of the occupations.
  std::vector<std::vector<int>> sectors_;
};

}  // namespace dqmc
