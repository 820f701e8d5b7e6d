#pragma once

#include <array>
#include <string>
#include <vector>

#include "core/field/vertex_states.hpp"
#include "core/stabilize/insertion.hpp"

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
};

// A vertex with a real field, which may have two wells: its sum over τ then keeps its sign for
// long.
struct Moment {
  int vertex;
  std::vector<int> sites;
  bool hops;          // whether its operator moves particles between those
  bool is_stiff;      // single flips hardly ever turn it
  bool may_be_fixed;  // no symmetry says that it must turn
  bool is_lone;       // so stiff that they hardly make or remove it either
};

// Vertices that one global move turns, on all slices.
struct WorldLines {
  std::vector<int> vertices;
  bool is_stiff;
};

// A layer whose vertices have correlated Gaussian fields X, where their factors are those of X =
// ±1. With the nodes η of all their values, X = modes · modesᵀ η. Only the constrained path draws
// these.
struct CollectiveLayer {
  int first_vertex;
  int vertices;
  std::vector<double> modes;  // by columns
};

struct DiscreteField {
  std::string name;
  std::vector<Vertex> vertices;  // by layer and place
  // log D, as [layers, modes in the layer's order, computed matrices]. The first layer adds dτ μ.
  std::vector<ByState> log_factors;
  std::vector<Moment> moments;
  std::vector<CollectiveLayer> collective_layers;
  bool is_complex = false;  // whether any factor of a slice is
  // Lists of equal length, which the walkers take in turn and keep; none in a model's own field.
  std::vector<Insertion> insertions;
  int insertion_lists = 1;

  [[nodiscard]] int active_vertices() const;
  [[nodiscard]] bool has_own_phase() const;
  // Each moment alone, and then those that hold each other in their wells.
  [[nodiscard]] std::vector<WorldLines> world_lines() const;
  // The vertices of lone moments whose site may as well be empty or full. The weight has that many
  // matrices, computed or copied.
  [[nodiscard]] std::vector<int> lone_vertices(int matrices) const;
};

}  // namespace dqmc
