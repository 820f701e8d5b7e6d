// A slice as steps that each act within pairs of modes, so that one pass over G takes it through a
// step from both sides.
#pragma once

#include <optional>
#include <span>
#include <vector>

#include "core/fermion/slice_stages.hpp"
#include "core/field/oscillator_field.hpp"
#include "core/parallel/time_split.hpp"

namespace dqmc {

template <class Scalar>
struct alignas(16) TwoByTwo {
  Scalar ii, ij, ji, jj;

  static DQMC_HOST_DEVICE TwoByTwo diagonal(Scalar at_i, Scalar at_j) {
    return {at_i, {}, {}, at_j};
  }
  static DQMC_HOST_DEVICE TwoByTwo unit() {
    return diagonal(from_real<Scalar>(1), from_real<Scalar>(1));
  }

  // this + a b
  [[nodiscard]] DQMC_HOST_DEVICE TwoByTwo plus(const TwoByTwo& a, const TwoByTwo& b) const {
    return {multiply_add(a.ij, b.ji, multiply_add(a.ii, b.ii, ii)),
            multiply_add(a.ij, b.jj, multiply_add(a.ii, b.ij, ij)),
            multiply_add(a.jj, b.ji, multiply_add(a.ji, b.ii, ji)),
            multiply_add(a.jj, b.jj, multiply_add(a.ji, b.ij, jj))};
  }
  friend DQMC_HOST_DEVICE TwoByTwo operator*(const TwoByTwo& a, const TwoByTwo& b) {
    return {multiply_add(a.ij, b.ji, a.ii * b.ii), multiply_add(a.ij, b.jj, a.ii * b.ij),
            multiply_add(a.jj, b.ji, a.ji * b.ii), multiply_add(a.jj, b.jj, a.ji * b.ij)};
  }
  DQMC_HOST_DEVICE TwoByTwo operator-() const { return {-ii, -ij, -ji, -jj}; }
  [[nodiscard]] DQMC_HOST_DEVICE Scalar determinant() const { return ii * jj - ij * ji; }
  [[nodiscard]] DQMC_HOST_DEVICE TwoByTwo inverse() const {
    const Scalar factor = reciprocal(determinant());
    return {factor * jj, -factor * ij, -factor * ji, factor * ii};
  }
};

// Its factor is a fixed gate T, or with a layer's diagonal T⁻¹ D T.
struct StepPair {
  Bond modes;
  int layer;   // or −1
  int vertex;  // that spins drive there, or −1
};

// Every mode is in one pair of each step. An odd one out is paired with itself.
template <class Scalar>
struct PairSteps {
  std::vector<StepPair> pairs;          // [steps, pairs]
  std::vector<TwoByTwo<Scalar>> gates;  // [steps, matrices, pairs]
};

// There are none if a stage is dense, or unless each vertex can have a pair of its own. `layers`
// has the vertices of each.
template <class Scalar>
std::optional<PairSteps<Scalar>> pair_steps(std::span<const Stage> stages, const FixedGates& gates,
                                            int modes, std::span<const Range> layers,
                                            const std::vector<std::vector<LayerPivot>>& pivots);

}  // namespace dqmc
