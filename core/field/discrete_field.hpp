#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/fermion/fermion_matrix.hpp"
#include "core/field/oscillators.hpp"
#include "core/field/phonon_kernels.hpp"
#include "core/stabilize/insertion_kernels.hpp"

namespace dqmc {

using ByState = std::array<Complex, kMostValues>;

// One value of the field on each slice. It multiplies a few factors of one layer's diagonal, its
// pivots, which follow each other in that layer's order.
struct Vertex {
  int layer;
  int first;
  int pivots;
  int values;             // 2 or 4, or 0 if nothing depends on it
  ByState log_weights{};  // all that the computed determinants leave out
  int twin = -1;
  int phonon = -1;  // while a slice is made, the mode that this stands for, with X = ±1
};

// A vertex with a real field, which may have two wells: its sum over τ then keeps its sign for
// long.
struct Moment {
  int vertex;
  std::vector<int> sites;
  bool hops;          // whether its operator moves particles between those
  bool is_stiff;      // single flips hardly ever turn it
  bool may_be_fixed;  // no symmetry says that it must turn
};

// Vertices that one global move turns, on all slices.
struct WorldLines {
  std::vector<int> vertices;
  bool is_stiff;
  bool hops;  // whether they move particles between sites
};

struct DiscreteField {
  std::string name;
  std::vector<Vertex> vertices;  // by layer and place
  // log D, as [layers, modes in the layer's order, computed matrices]. The first layer adds dτ μ.
  std::vector<ByState> log_factors;
  std::vector<Moment> moments;
  bool is_complex = false;  // whether any factor of a slice is
  // Phonons beside it, in layers of their own.
  std::vector<PhononMode> phonons;
  std::vector<std::vector<PhononPivot>> phonon_pivots;
  // Lists of equal length, which the walkers take in turn and keep; none in a model's own field.
  std::vector<Insertion> insertions;
  int insertion_lists = 1;

  [[nodiscard]] int active_vertices() const;
  [[nodiscard]] bool has_own_phase() const;
  // Each moment alone, and then those that hold each other in their wells.
  [[nodiscard]] std::vector<WorldLines> world_lines() const;
};

// Its values for a batch of walkers. The operator's walkers are their computed matrices.
template <class Scalar>
class DiscreteValues {
 public:
  DiscreteValues(Backend& backend, const Fermions& fermions, const DiscreteField& field,
                 int walkers);

  [[nodiscard]] const FieldView<Scalar>& view() const { return view_; }
  FermionMatrix<Scalar>& matrix() { return matrix_; }
  // After writing to them, call set_operator().
  Buffer<std::int8_t>& values() { return values_; }

  Buffer<double>& phonons() { return phonons_; }

  void set_operator();
  // Puts these displacements into the operator, in place of phonons().
  void set_phonons(const double* values);
  // Of the fermions' action, from GreenFunctions::derivatives().
  void phonon_gradient(const double* derivatives, double* gradient);
  void set_mu(double mu);
  void draw_start(RandomStream random);
  // Each walker's is a place in DiscreteField::world_lines(), or −1 to leave it alone. Returns the
  // change of the logarithm of the weight, apart from the determinants.
  std::vector<double> flip_world_lines(const std::vector<int>& lines_of_walker);
  // The logarithm of the weight's modulus, apart from the determinants and any phonons.
  std::vector<double> own_log_weights();
  // For GreenView::own_phases, of the field as it is now.
  const Scalar* own_phases();

 private:
  Backend& backend_;
  const Fermions& fermions_;
  const DiscreteField& field_;
  FermionMatrix<Scalar> matrix_;
  Buffer<VertexCode> vertices_;
  Buffer<Slot> slots_;
  Buffer<SlotFactor<Scalar>> factors_;
  Buffer<std::int8_t> values_;
  FieldView<Scalar> view_;
  DeviceLists<int> world_lines_;
  Buffer<int> chosen_;
  Buffer<double> log_changes_;
  Buffer<Scalar> phases_;
  Buffer<double> phonons_;
  DeviceLists<PhononPivot> pivot_lists_;
  PhononPivots<Scalar> phonon_pivots_;
};

}  // namespace dqmc
