#pragma once

#include "core/field/boson_field.hpp"
#include "core/field/polynomial_table.hpp"
#include "core/sampler/spin_kernels.hpp"
#include "core/sampler/walkers.hpp"

namespace dqmc {

// The bosons' side of single flips of Ising spins. They keep the slices in line with the field.
template <class Scalar>
class SpinFlips {
 public:
  SpinFlips(Walkers& walkers, FermionMatrix<Scalar>& matrix, const SpinPlan& plan);

  [[nodiscard]] bool drives(int layer) const { return layers_[layer].count > 0; }
  // Flips the spins of one layer, and next to the last layer those at the slice's end. `decide`
  // asks the fermions.
  void update(RandomStream random, int l, int layer, bool goes_up,
              const std::function<void(const FlipOffers<Scalar>&)>& decide);
  // Those of all slices, if no spin drives a layer.
  void update_alone(RandomStream random, bool goes_up);

  // For a kernel that makes the same flips in its own way.
  [[nodiscard]] const SpinPlan& plan() const { return plan_; }
  [[nodiscard]] std::span<const Range> vertices_of_layers() const { return layers_; }
  DrivingSpins<Scalar> driving_spins(RandomStream random);
  FlipFreeSpins<Scalar> free_spins(RandomStream random, int first = 0, int slices = 0);

 private:
  void flip_free(RandomStream random, int first, int slices);

  Walkers& walkers_;
  Backend& backend_;
  const Fermions& fermions_;
  FermionMatrix<Scalar>& matrix_;
  const SpinPlan& plan_;
  std::vector<Range> layers_;  // their vertices
  PolynomialTable drives_;
  PolynomialTable local_fields_;
  DeviceLists<int> spins_;
  DeviceLists<int> colours_;
  DeviceLists<LayerPivot> pivots_;
  Buffer<int> places_;
  Buffer<int> pivot_counts_;
  Buffer<double> thresholds_;
  Buffer<Scalar> changes_;
  Buffer<std::uint8_t> accepted_;
};

}  // namespace dqmc
