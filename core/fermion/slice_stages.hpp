// A slice as the list of stages that a kernel takes a matrix through.
#pragma once

#include <vector>

#include "core/fermion/layers.hpp"

namespace dqmc {

// A family of 2 × 2 gates, or one of the diagonals.
struct alignas(16) Stage {
  int begin;  // among the gates
  int end;
  int turn;   // 0 for hopping, and ±1 for rotations and their inverses
  int layer;  // whose diagonal it is, or one of the two below

  static constexpr int kGates = -1;
  static constexpr int kDense = -2;
};

// The gates are the SliceOperator's bonds, and after them the rotations.
struct SliceStages {
  int count;
  int layers;
  int gates;
  bool has_phases;      // false if all are 1
  int variants;         // matrix m has the mixings and fixed phases of variant m mod variants
  bool has_free_gates;  // whether a zep of any size makes their determinants other than 1
};

// Those gates on the host, where no field changes them. Each is x_i ← c x_i + s x_j, and
// x_j ← c x_j ± conj(s) x_i, with the − for a rotation.
struct FixedGates {
  std::vector<Bond> modes;
  std::vector<std::vector<Givens>> of_variant;
};

}  // namespace dqmc
