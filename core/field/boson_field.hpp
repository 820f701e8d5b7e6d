// One field for all bosons: scalars, Ising spins, and the Gaussian fields of other interactions.
// Its action is that of free oscillators in some normal modes Y, and a polynomial:
//
//   S = S_oscillators(Y) − ½ Σ counter · Y² + Σ_slices polynomial(components).
//
// Trajectories move the modes, and leave all other components alone.
#pragma once

#include "core/field/discrete_field.hpp"
#include "core/field/field_polynomial.hpp"
#include "core/field/oscillator_field.hpp"
#include "core/parallel/time_split.hpp"

namespace dqmc {

// The components from `first` on, as combinations of as many modes, which are the next ones.
struct ModeBlock {
  int first;
  int size;
  bool is_diagonal;
  // By columns, or else their diagonals: X − origin = to_field Y, and Y = to_modesᵀ (X − origin).
  std::vector<double> to_field;
  std::vector<double> to_modes;
};

struct BosonPlan {
  int components = 0;
  FieldPolynomial polynomial;
  std::vector<OscillatorMode> modes;
  std::vector<double> counters;
  std::vector<ModeBlock> blocks;
  // For each component: its value where the modes are 0, the points that it is reflected in, and
  // the spin that it is a value of, or −1.
  std::vector<double> origins;
  std::vector<std::vector<double>> centres;
  std::vector<int> spin_of;

  // Clusters grow along these products of two components, from any one seed, or from a whole star.
  FieldPolynomial cluster_bonds;
  std::vector<int> seeds;
  std::vector<std::vector<int>> stars;
  double new_kink_pairs = 0;  // that single flips of free spins would make in a sweep
  // Components that are an angle, the same on all slices.
  std::vector<int> angles;
  // Components that can change their sign on all slices, one alone or all together.
  Range invertible{};
};

// Without a coupling.
ContinuousField boson_field(std::shared_ptr<const BosonPlan> plan, double roughness);

// How the field enters the fermions' weight.
struct BosonDrives {
  int components;
  // The values that the inner coupling gets; empty for the components themselves.
  std::vector<FieldPolynomial> drives;
  // Summed over the slices, the phase that the weight has besides its determinants.
  FieldPolynomial phase;
  int scalars = 0;  // the first components, which lie in the middle of their slices
};

// It also gives operators their links, which are the first components.
CouplingMaker boson_coupling(CouplingMaker inner, BosonDrives drives);

// The neighbours in τ of one value of a spin. The action has coupling · value · neighbour for each.
struct SpinLinks {
  FieldFactor before;
  FieldFactor after;
  double coupling;
};

// A spin has one value at the end of each slice, and one more in each factor that it drives. The
// transverse field acts between them. So a flip changes one factor of the slice at most.
struct SpinPlan {
  // For each such factor, in the order of the layers.
  std::vector<Vertex> vertices;
  std::vector<FieldPolynomial> drives;
  std::vector<std::vector<int>> values;  // the components of its spins
  std::vector<std::vector<LayerPivot>> pivots;

  std::vector<FieldPolynomial> local_fields;  // ∂S by each component that is a spin
  std::vector<SpinLinks> links;               // of each component, if it is a value in a factor
  // The values at the ends, in sets whose members share no product.
  std::vector<std::vector<int>> colours;
  // For each of the config's bosons, Σ σ^x over its cells.
  std::vector<FieldPolynomial> transverse;
  std::vector<std::string> names;
};

}  // namespace dqmc
