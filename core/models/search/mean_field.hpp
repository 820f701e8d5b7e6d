// A Hamiltonian as the search for its ground state sees it, and its means in Slater determinants.
#pragma once

#include <functional>
#include <vector>

#include "core/base/linked_sets.hpp"
#include "core/models/hamiltonian.hpp"

namespace dqmc {

// One particle's amplitude on each mode.
using Wave = std::vector<Complex>;
// Σ φ(i) conj φ(j) over the occupied orbitals of a determinant.
using DensityMatrix = std::function<Complex(int i, int j)>;

// One-body terms and squares, written for every flavour, up to a constant. An oscillator counts as
// the square that it becomes for large ω.
struct AllTerms {
  explicit AllTerms(const Hamiltonian& hamiltonian);
  // That has only what a long-range interaction leaves on each site, and this has all of it.
  static AllTerms with_all_pairs(const Hamiltonian& hamiltonian);
  // With this share of the interaction.
  [[nodiscard]] AllTerms weakened(double share) const;

  [[nodiscard]] int modes() const { return sites * flavors; }
  // h + Σ g [O² − 2 O ρ O + 2 (Tr ρ O − shift) O], which is the derivative of energy() by ρ.
  [[nodiscard]] OneBody fock_operator(const DensityMatrix& density) const;
  [[nodiscard]] double energy(const DensityMatrix& density) const;

  int sites;
  int flavors;
  OneBody one_body;
  std::vector<Square> squares;
  bool mixes = false;  // whether any of them turns a spin
};

// The spectrum of a one-body operator within some of the modes, from the lowest level up.
struct Levels {
  Levels(const OneBody& op, std::vector<int> within);

  [[nodiscard]] int count() const { return static_cast<int>(modes.size()); }
  [[nodiscard]] Complex amplitude(int level, int place) const {
    return vectors[Index{level} * count() + place];
  }
  [[nodiscard]] Wave wave(int level, int all_modes) const;
  // Above so many filled levels; infinite if none or all are filled.
  [[nodiscard]] double gap(int filled) const;
  // An energy in that gap.
  [[nodiscard]] double fermi_level(int filled) const;

  std::vector<int> modes;
  std::vector<double> energies;
  std::vector<Complex> vectors;  // real if the operator is
};

DensityMatrix density_of(const std::vector<Wave>& orbitals);

}  // namespace dqmc
