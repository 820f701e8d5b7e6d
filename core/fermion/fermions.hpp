// A model's fermions, as data: their sectors, and what a slice of time is made of.
#pragma once

#include <cstdint>
#include <optional>
#include <vector>

#include "core/fermion/layers.hpp"
#include "core/fermion/trial_state.hpp"
#include "core/lattice/lattice.hpp"

namespace dqmc {

struct TimeGrid {
  double dtau = 0;
  int ltrot = 0;
  // The slices at each end that project a ground state, and are not measured; 0 at a temperature.
  int projection = 0;

  [[nodiscard]] bool is_thermal() const { return projection == 0; }
  [[nodiscard]] double beta() const { return dtau * ltrot; }
  [[nodiscard]] double theta() const { return dtau * projection; }
  // The slices in between, which are the range of τ.
  [[nodiscard]] int window() const { return ltrot - 2 * projection; }
};

// How a sector's Green's function follows from a computed one, G.
enum class Mirror : std::uint8_t {
  kSame,
  kConjugate,
  kParticleHole,    // δ_ij − ε_i ε_j conj(G_ji)
  kTransposedHole,  // δ_ij − ε_i ε_j G_ji
};

// Flavours that share a Green's function. They are numbered through the sectors, in order.
struct Sector {
  int flavors;
  int matrix = 0;  // among a walker's computed ones
  Mirror mirror = Mirror::kSame;
  // Whether its flavours turn into each other. Its matrix then has the modes flavour · ndim + site.
  bool mixes = false;
  // Whether only the trial state mixes them, while the walkers have one total Sz. Whatever changes
  // that has a mean of 0.
  bool keeps_spin = false;

  // How often its determinant enters the weight.
  [[nodiscard]] DQMC_HOST_DEVICE int copies() const { return mixes ? 1 : flavors; }
  [[nodiscard]] DQMC_HOST_DEVICE bool is_conjugated() const {
    return mirror == Mirror::kConjugate || mirror == Mirror::kParticleHole;
  }
  [[nodiscard]] DQMC_HOST_DEVICE bool swaps_holes() const {
    return mirror == Mirror::kParticleHole || mirror == Mirror::kTransposedHole;
  }
};

struct Fermions {
  Lattice lattice;
  TimeGrid time;
  Layers layers;
  std::vector<Sector> sectors;
  std::vector<int> mirror_signs;  // the ε of the mirrors
  bool has_phase = false;         // whether the product of all determinants may not be positive
  double mu = 0;                  // at the start, if it is tuned
  // One slice stretches or shrinks no vector by more than e^growth.
  double growth = 0;
  // What the field's scatter adds to the square of a typical one-particle energy.
  double field_noise = 0;
  // The size of the terms at each site that the lattice does not hold; empty if there are none.
  std::vector<double> further_couplings;
  bool has_complex_terms = false;  // among those
  bool has_spin_symmetry = true;
  bool is_homogeneous = true;       // whether no term tells one cell from another, edges apart
  std::optional<TrialState> trial;  // of a ground state
  // Whether the slices after the window alone project, since those before it are in equilibrium.
  bool projects_one_side = false;
  bool is_polarized = false;  // whether that has more particles in some flavours
  int spare_modes = 0;        // see with_spare_modes()

  [[nodiscard]] int flavors() const;
  // The side of a computed matrix, and the part of it that the model has.
  [[nodiscard]] int modes() const { return model_modes() + spare_modes; }
  [[nodiscard]] int model_modes() const {
    return sectors.front().mixes ? 2 * lattice.ndim : lattice.ndim;
  }
  // Whether the mean of a real operator's correlator can be complex.
  [[nodiscard]] bool is_complex() const { return has_complex_terms || lattice.is_complex(); }
  // |U| and the further couplings.
  [[nodiscard]] double coupling_at(int site) const {
    return std::abs(lattice.interaction[site]) * (flavors() - 1) +
           (further_couplings.empty() ? 0 : further_couplings[site]);
  }
  [[nodiscard]] double largest_coupling() const;
  // How many are computed for each walker. Matrix m of walker w is number w · matrices() + m.
  [[nodiscard]] int matrices() const;
  // How often the modulus of each one's determinant enters the weight.
  [[nodiscard]] int copies() const;
  // dτ (μ − energy) on a site.
  [[nodiscard]] double log_fugacity(double at_mu, int site) const {
    return time.dtau * (at_mu - lattice.energy[site]);
  }
  // The growth with a field that changes log D by at most this on each site; empty for none.
  [[nodiscard]] double growth_with(const std::vector<double>& field_sizes) const;

  // With two more modes at the end of each matrix, which no term of the Hamiltonian touches. In a
  // ground state the first is full and the second empty.
  [[nodiscard]] Fermions with_spare_modes() const;

  // Of a complex vector over all modes and slices, and of a complex matrix.
  [[nodiscard]] double vector_bytes() const { return 16.0 * modes() * time.ltrot; }
  [[nodiscard]] double matrix_bytes() const { return 16.0 * modes() * modes(); }
};

}  // namespace dqmc
