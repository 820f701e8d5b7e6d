// The bonds of any two families link the modes into rings, such as the staircases of a square
// lattice. A lane that walks round a ring applies one family, the other and the first again, and
// reads and writes each mode once. A slice of that lattice then takes three passes in place of
// seven.
#pragma once

#include "core/stabilize/gate_passes.hpp"

namespace dqmc {

// Two modes that a bond of the first family joins. One of the second joins j to the next step's i.
// A bond that is missing, as at an edge, has the identity for its gate.
struct alignas(8) RingStep {
  static constexpr int kMostModes = 65536;

  std::uint16_t i;
  std::uint16_t j;
  int gates;  // the number of its RingGates
};

// The first is for the step's own modes. The second joins them to the step before, and the third
// finishes that one.
template <class Scalar>
struct alignas(16) RingGates {
  Scalar first[2][2];
  Scalar second[2][2];
  Scalar third[2][2];
};

struct alignas(16) RingPass {
  int begin;  // among the rings
  int count;
  int slice;                    // counted from that of the starting place
  std::int16_t layer;           // of a diagonal, or −1
  bool ends_with_diagonal : 1;  // or else begins with it
  bool inverts_diagonal : 1;
  bool has_third : 1;
};

// Among the steps.
struct alignas(8) Ring {
  int begin;
  int count;
};

// What its passes share is small, so a team copies it into its scratch. Those are the RingGates, as
// [number, variants], then the Rings, and then the RingSteps.
struct RingPlan {
  struct alignas(16) Word {
    std::byte bytes[16];
  };

  std::vector<RingPass> passes;
  std::vector<Word> tables;
  int bytes_before_rings;
  int bytes_before_steps;
  Index steps_walked;  // with one more for each ring
};

// The same product as single_passes(), or its conjugate, for an even number of modes.
template <class Scalar>
RingPlan ring_plan(const std::vector<GatePass>& singles, const FixedGates& gates, int modes,
                   bool conjugates);

}  // namespace dqmc
