// A Hamiltonian of one-body terms and their squares, as small matrices between modes.
#pragma once

#include <string>
#include <vector>

#include "core/field/oscillator_field.hpp"
#include "core/models/model.hpp"

namespace dqmc {

struct BosonSystem;

// A mode is flavour · ndim + site. A OneBody is written for the tracked flavours: both of two, and
// of any other number one that stands for all, until a decoupling tells them apart.

// strength · (O − shift)². An oscillator's coupling is listed as the square that it becomes for
// large ω.
struct Square {
  OneBody op;
  double shift;
  double strength;
  int source;           // the number of its entry in model.interactions, or one of these
  int oscillator = -1;  // its mode
  double g = 0;
  bool is_phase = false;   // whether the mode enters as i g X
  double range = 0;        // of the mode's typical values, unless it is a phonon
  std::vector<int> spins;  // that the mode is a product of

  static constexpr int kOfBosons = -102;
  static constexpr int kOfLongRange = -101;
  // Those that the program has found, by what they square.
  static constexpr int kOfDensities = -7;
  static constexpr int kOfSpins = -6;
  static constexpr int kOfHoppings = -5;
  static constexpr int kOfSums = -4;
  static constexpr int kOfOscillators = -3;
  static constexpr int kOfU = -2;
  static constexpr int kOfV = -1;
};

// What a ground state is projected from.
struct Projected {
  std::vector<int> particles;  // of each flavour, or their total if the spins share a matrix
  OneBody trial;
  int tracked;               // the flavours that it is written for
  bool is_given;             // by the user or by a search, so that it is not lifted
  bool joins_spins = false;  // even if the Hamiltonian does not mix them
};

struct Hamiltonian {
  // Throws Refusal.
  Hamiltonian(const Lattice& given, const ModelOptions& options, Rewriting asked = {});

  // Whether it has only hopping, site energies and U, for two flavours that it treats alike.
  [[nodiscard]] bool is_plain() const;
  [[nodiscard]] int tracked() const { return flavors == 2 ? 2 : 1; }
  // K.
  [[nodiscard]] OneBody kinetic() const;
  // With those of model.terms.
  [[nodiscard]] OneBody all_hoppings() const;
  // The sum of their sizes at each site.
  [[nodiscard]] std::vector<double> hopping_sums() const;
  // Of the range of an operator's values.
  [[nodiscard]] double middle_of(const OneBody& op) const;
  // Of an oscillator: the most that the fermions shift it by, and two deviations.
  [[nodiscard]] double typical_displacement(const Square& coupling, double beta) const;
  // Those that V acts on.
  [[nodiscard]] std::vector<int> neighbour_bonds() const;

  // Whether they share a matrix, for a term or for the trial state.
  [[nodiscard]] bool mixes_flavors() const {
    return (projected && projected->joins_spins) || turns_spins();
  }
  [[nodiscard]] bool turns_spins() const;
  // Whether it has two spins and their symmetry, and none of its squares turns one.
  [[nodiscard]] bool has_fields_along_z() const {
    return flavors == 2 && !turns_spins() && has_spin_symmetry();
  }
  [[nodiscard]] bool has_spin_symmetry() const;
  // The operations that keep it, and its sublattices or their exchange.
  [[nodiscard]] std::vector<PointOperation> point_group() const;
  // Whether it is a ground state with more particles in some flavours.
  [[nodiscard]] bool is_polarized() const;
  // Whether a term besides K moves particles along the first lattice vector.
  [[nodiscard]] bool has_further_currents() const;
  // Whether a term besides K is complex.
  [[nodiscard]] bool has_complex_terms() const;
  // The size of the terms at each site, besides K, U and the site's energy.
  [[nodiscard]] std::vector<double> further_couplings() const;

  // Its energies include the potential and the disorder. They and its U also have what is left on
  // the sites when the interaction is written as squares.
  Lattice lattice;
  std::vector<double> added_u;  // those two parts; empty for nothing
  std::vector<double> added_energy;
  int flavors;
  double v;
  OneBody fields;  // h is among them
  std::vector<Square> squares;
  std::vector<OscillatorMode> oscillators;  // without their sources
  // Operators that a function of the bosons, or the field of model.long_range, multiplies. Each has
  // a strength of 0, and a number of its own as its oscillator.
  std::vector<Square> driven;
  std::shared_ptr<const BosonSystem> bosons;  // null without any such field
  std::vector<double> u_of_long_range;  // on each site, what that field takes over; empty for 0
  std::string quanta;                   // of those, as a config and messages call them
  Rewriting rewriting;                  // the channels that it had a use for
  double u_of_moments = 0;              // the least of the sites that are taken for spins
  bool has_terms;
  bool is_homogeneous = true;
  std::optional<Projected> projected;
};

// An expanded one-body operator in one cell. A constant in it is left out.
OneBody in_cell(const Operator& whole, int cell, int sites, int tracked);
// The sum of the terms over their cells.
OneBody sum_of(const Hamiltonian& hamiltonian, const std::vector<ModelTerm>& terms);
// With the elements of each place added up, and none that is 0.
OneBody merged(OneBody op);
// An operator of one flavour, in each of several.
OneBody replicated(const OneBody& op, int sites, int flavors);
bool turns_spins(const OneBody& op, int sites);

}  // namespace dqmc
