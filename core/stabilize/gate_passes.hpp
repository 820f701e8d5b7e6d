// The stages between two places in τ, merged into as few passes over a matrix as they allow.
#pragma once

#include <cstdint>
#include <vector>

#include "core/fermion/slice_stages.hpp"

namespace dqmc {

// A family of gates, a diagonal, and the same family again. Any of the three may be missing.
struct alignas(16) GatePass {
  int begin;  // among the gates
  int count;
  int slice;           // counted from that of the starting place
  std::int16_t layer;  // of the diagonal, or −1
  // 1 for the gates, −1 for their inverses, and 0 for neither.
  int before : 2;
  int after : 2;
  bool rotates : 1;
  bool inverts_diagonal : 1;
};

// What decides which stages can share a pass.
struct SliceShape {
  int modes;
  bool has_diagonals;
  bool has_fixed_phases;
};

// For |length| stages, none of them dense, from the place before stage `start` of a slice. A
// negative length undoes those before it, and `dual` takes the inverse adjoint of each. Each is a
// diagonal, or gates `before`.
std::vector<GatePass> single_passes(const std::vector<Stage>& stages, SliceShape shape, int start,
                                    int length, bool dual);
std::vector<GatePass> merged_passes(const std::vector<GatePass>& singles, SliceShape shape);

}  // namespace dqmc
