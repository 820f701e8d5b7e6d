// Trial states as filled orbitals, and the rivals that lie next to one.
#pragma once

#include "core/models/search/many_body.hpp"

namespace dqmc {

// Those of the trial state, in each flavour or in all together.
std::vector<int> particles_of(const Fermions& fermions);

// A trial state's levels, in each flavour or in all together.
struct FilledLevels {
  // The usual trial state, or the user's, just as a run takes it.
  explicit FilledLevels(const Fermions& fermions);
  FilledLevels(const AllTerms& terms, const ChosenTrial& trial);

  [[nodiscard]] std::vector<Wave> orbitals() const;
  // Whether no last level is degenerate.
  [[nodiscard]] bool has_gaps() const;

  int modes;
  std::vector<Levels> levels;
  std::vector<int> particles;
};

// Each orbital must lie within one flavour, unless the terms mix them.
ChosenTrial trial_with(const AllTerms& terms, const std::vector<Wave>& orbitals);

// All of them.
ActiveSpace space_of_modes(const AllTerms& terms, std::vector<int> particles);

// Beyond this, the order within a shell changes the energy by less than a search resolves.
inline constexpr int kMostModesForShells = 512;

// Determinants like the lowest states among the levels next to the Fermi level, unless the filled
// levels are like those already. In an open shell they differ in spin, momentum or another
// symmetry. There are none if they could not lower the total energy by `tolerance`.
std::vector<ChosenTrial> shell_rivals(const AllTerms& terms, const FilledLevels& filled,
                                      bool has_list, double scale, double tolerance);

// Damped steps towards a Hartree–Fock state. Its operator is Fock's, times a positive number.
ChosenTrial iterate_mean_field(const AllTerms& terms, const FilledLevels& start, int iterations);

// The Hartree–Fock state that the filled levels lead to, if it has hardly any overlap with them.
std::optional<ChosenTrial> self_consistent_rival(const AllTerms& terms, const FilledLevels& filled);

}  // namespace dqmc
