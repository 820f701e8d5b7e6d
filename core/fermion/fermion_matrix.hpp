#pragma once

#include <vector>

#include "core/backend/buffer.hpp"
#include "core/fermion/fermions.hpp"
#include "core/fermion/slice_stages.hpp"

namespace dqmc {

// Owns the tables and fields behind a SliceOperator, for a batch of walkers. A real Scalar needs
// real hoppings. If τ is split, `ltrot` counts this rank's slices.
template <class Scalar>
class FermionMatrix {
 public:
  FermionMatrix(Backend& backend, const Lattice& lattice, double dtau, int ltrot, int walkers,
                const Layers& layers, bool closes = true);

  [[nodiscard]] const SliceOperator<Scalar>& op() const { return op_; }
  Buffer<Scalar>& zep() { return zep_; }
  Buffer<Scalar>& diagonal() { return diagonal_; }
  // What operators can have as a factor, as [walkers, ltrot, links_in_slice]: the oscillators'
  // displacements, or else the bonds' phases.
  Buffer<Scalar>& links() { return oscillators_ > 0 ? displacements_ : zep_; }
  [[nodiscard]] int links_in_slice() const {
    return oscillators_ > 0 ? oscillators_ : op_.zep_stride;
  }

  [[nodiscard]] int oscillators() const { return oscillators_; }
  // Whether forces need the imaginary parts of its derivatives too.
  [[nodiscard]] bool turns_phases() const { return turns_phases_; }

  // To be called after writing to any factor, unless a pass is under way that follows the change.
  void note_change() { ++version_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }

  // How many of the operator's walkers stand for one Markov chain.
  [[nodiscard]] int matrices_of_walker() const { return matrices_of_walker_; }
  [[nodiscard]] bool is_exact() const { return exponentials_.size() > 0; }
  // Λ to the power ±1 or ±2, for every walker that has this variant.
  Matrices<Scalar> exact_hopping(int power, int variant) {
    const Index place = 4 * variant + (power < 0 ? power + 2 : power + 1);
    return {exponentials_.data() + place * op_.ndim * op_.ndim,
            op_.walkers / stages_.variants,
            op_.ndim,
            op_.ndim,
            op_.ndim,
            0};
  }

  [[nodiscard]] const SliceStages& stages() const { return stages_; }
  [[nodiscard]] const std::vector<Stage>& stages_on_host() const { return stages_on_host_; }
  // Empty if a field is on the bonds.
  [[nodiscard]] const FixedGates& fixed_gates() const { return fixed_gates_; }
  // Those with a field, in the order in which they are applied.
  [[nodiscard]] const std::vector<int>& field_layers() const { return field_layers_; }
  // On the device; null if the layer keeps the modes' own order.
  [[nodiscard]] const int* order_of(int layer) const { return orders_[layer].data(); }

 private:
  struct Tables;
  FermionMatrix(Backend& backend, const Tables& tables, int ltrot, int walkers,
                const Layers& layers, bool closes);

  Buffer<int> family_begin_;
  Buffer<Bond> l_bonds_;
  Buffer<Mixing> mixing_;
  Buffer<Scalar> zep_;
  Buffer<Scalar> diagonal_;  // [walkers, ltrot, layers, ndim]
  Buffer<Scalar> exponentials_;
  int matrices_of_walker_;
  int oscillators_;
  bool turns_phases_;
  Buffer<Scalar> displacements_;
  SliceOperator<Scalar> op_;
  std::vector<Stage> stages_on_host_;
  SliceStages stages_;
  FixedGates fixed_gates_;
  std::vector<int> field_layers_;
  std::vector<Buffer<int>> orders_;
  std::uint64_t version_ = 0;
};

}  // namespace dqmc
