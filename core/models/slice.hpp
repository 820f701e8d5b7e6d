// From a Hamiltonian and its squares to the factors of a slice, for every tracked flavour.
#pragma once

#include <map>
#include <vector>

#include "core/field/discrete_field.hpp"
#include "core/models/eigenbasis.hpp"
#include "core/models/rough_state.hpp"
#include "core/models/squares.hpp"

namespace dqmc {

// An element off the diagonal of some exponent, in each matrix.
struct Link {
  Bond modes;
  bool is_imaginary;  // whether its coefficient is
  std::vector<Complex> of_matrix;
};

// What became of the squares of one source.
struct FieldSummary {
  int count = 0;
  bool has_real = false;
  bool has_imaginary = false;
  bool has_four_values = false;
  bool has_traceless = false;
  bool has_trace = false;
  bool is_centred_on_mean = false;
};

struct Slice {
  ModeLayout layout;
  bool mixes;
  Layers layers;  // with hoppings, even if it is plain
  DiscreteField field;
  // Until they are taken out, some vertices stand for an oscillator, with X = ±1. This has the
  // mode of each vertex, or −1.
  std::vector<OscillatorMode> oscillators;
  std::vector<int> mode_of_vertex;
  std::shared_ptr<const BosonSystem> bosons;
  std::string quanta;  // as in Hamiltonian
  std::vector<Link> links;
  std::map<int, FieldSummary> summaries;
  // For each tracked flavour and site: the most that the fields add to log D, and its energy.
  std::vector<double> field_sizes;
  std::vector<double> energies;
  std::optional<TrialState> trial;

  [[nodiscard]] ByState& log_factor(int layer, int place, int matrix) {
    return field.log_factors[index_of(layer, place, matrix)];
  }
  [[nodiscard]] const ByState& log_factor(int layer, int place, int matrix) const {
    return field.log_factors[index_of(layer, place, matrix)];
  }
  // The trace of a vertex's exponent in one matrix.
  [[nodiscard]] Complex trace(const Vertex& vertex, int matrix, int state) const;

 private:
  [[nodiscard]] Index index_of(int layer, int place, int matrix) const {
    return (Index{layer} * layout.modes + place) * layout.matrices + matrix;
  }
};

// Imaginary fields are centred on the means of `state`, if there is one. Throws Refusal.
Slice make_slice(const Hamiltonian& hamiltonian, const Squares& squares, TimeGrid time,
                 const RoughState* state);

// Turns the vertices that stand for oscillators into a field of their own, if there are any.
std::vector<ContinuousField> take_out_oscillators(Slice& slice, TimeGrid time);

// Makes those of the long-range field into collective layers instead, if it has any.
void discretize_long_range(Slice& slice, double dtau);

// Whether single flips hardly ever turn the moment of a site with this |U| and this sum of |t|.
bool is_stiff(double coupling, double hopping);

}  // namespace dqmc
