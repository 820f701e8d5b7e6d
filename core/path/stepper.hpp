#pragma once

#include <map>

#include "core/field/discrete_coupling.hpp"
#include "core/path/collective_fields.hpp"
#include "core/path/determinants.hpp"
#include "core/path/heat_bath_kernels.hpp"
#include "core/path/path_shape.hpp"
#include "core/sampler/sweep.hpp"
#include "core/stabilize/panel_qr.hpp"
#include "core/stabilize/propagator.hpp"

namespace dqmc {

// Takes a batch of determinants through a few slices. There may be far more walkers than it has
// room for; they take turns, and each call works on the first `count` in hand.
template <class Scalar>
class Stepper {
 public:
  // The fermions and the field must outlive it.
  Stepper(const WalkerSetting& setting, const Fermions& fermions, const DiscreteField& field,
          const PathShape& shape, const PathRules& rules);

  [[nodiscard]] int room() const { return room_; }
  // Calls work(first, count) for each turn of so many walkers.
  template <class Work>
  void in_turns(Index walkers, const Work& work) const {
    for (Index first = 0; first < walkers; first += room_)
      work(first, static_cast<int>(std::min<Index>(room_, walkers - first)));
  }
  [[nodiscard]] Determinants<Scalar> make_determinants(Index count) const {
    return {backend_, shape_, matrices_, count};
  }
  Determinants<Scalar>& trial() { return trials_[trial_].whole; }
  // In between, the trial state is that of the release.
  void begin_release() { trial_ = trials_.size() - 1; }
  void end_release() { trial_ = 0; }
  Determinants<Scalar>& in_hand() { return orbitals_; }
  // As [slices, components].
  WalkerRows<std::int8_t> fields() {
    const VertexValues view = values_.view();
    return {view.values, Index{view.ltrot} * view.components};
  }

  // With those fields: Φ ← B_n ⋯ B_1 Φ, or backwards with the adjoint of that, made orthonormal.
  void apply(int count, int slices, bool backwards);
  // Φ ← Φ (Ψ†Φ)⁻¹, which is all the stabilization that a walker needs.
  void normalize(int count);
  // Draws the fields of so many slices, and applies them. The walkers are normalized before and
  // after.
  void walk(int count, int slices, bool is_constrained, RandomStream random, int slice_of_sweep,
            Tally<Scalar>* tallies);
  // Of normalized walkers: 1 − Φ Ψ†.
  GreenView<Scalar> mixed_green(int count);
  // Also of those, for each matrix: det(1 + Φ†Φ/c). Its root grows as one over the overlap near a
  // node, so the two together make a guide that has no nodes.
  void find_nearness(int count, LogDeterminant<Scalar>* determinants) {
    invert_for_guides(count, trial(), determinants);
  }

 private:
  struct Block {
    int first_vertex;
    Range pivots;
  };
  struct Layer {
    int number;
    std::vector<Block> blocks;
    int most_slots = 0;
    bool has_plain_sites = true;
  };
  struct Trial {
    Determinants<Scalar> whole;
    std::vector<Determinants<Scalar>> before_layer;  // as it is seen from just before each diagonal
  };

  [[nodiscard]] Layer plan_layer(int number) const;
  void add_trial(const TrialState& state);
  Matrices<Scalar> packed(Buffer<Scalar>& buffer, int count, int rows, int columns) const {
    return Matrices<Scalar>::packed(buffer.data(), count * matrices_, rows, columns);
  }
  // Calls work(own, Ψ) for each computed matrix, where own(matrices) picks that one of each walker.
  template <class Work>
  void for_matrices(int count, Determinants<Scalar>& trial, const Work& work);
  // From spare_ into orbitals_, leaving the determinants of the overlaps.
  void normalize_spare(int count, Determinants<Scalar>& trial);
  Matrices<Scalar> inverse_of_overlap(int count) {
    const MatrixBatch batch{columns_, count * matrices_};
    return batch.at(square_.data() + batch.elements());
  }
  void invert_for_guides(int count, Determinants<Scalar>& trial,
                         LogDeterminant<Scalar>* determinants);
  void draw_layer(int count, const Layer& layer, Determinants<Scalar>& trial,
                  VertexBlock<Scalar> work);

  Backend& backend_;
  Profile& profile_;
  DenseAlgebra<Scalar>& dense_;
  const DiscreteField& field_;
  Fermions fermions_;  // with the slices in hand
  int matrices_;
  int modes_;
  ProductShape shape_;
  int columns_;
  int room_;
  int block_;
  int interval_;
  HeatBath bath_;
  FermionMatrix<Scalar> matrix_;
  DiscreteValues values_;
  DiscreteCoupling<Scalar> coupling_;
  Propagator<Scalar> propagator_;
  PanelQr<Scalar> qr_;
  Determinants<Scalar> orbitals_;
  Determinants<Scalar> spare_;
  Determinants<Scalar> guides_;  // what stands for the trial state where there is no constraint
  Buffer<Scalar> square_;  // G, or in turn an overlap and its inverse, or the panels of a block
  Buffer<LogDeterminant<Scalar>> determinants_;
  Buffer<LogDeterminant<Scalar>> units_;
  Buffer<VertexOdds<Scalar>> odds_;
  std::vector<Layer> layers_;
  std::map<int, CollectiveFields<Scalar>> collective_;  // by the number of their layer
  std::vector<Trial> trials_;
  std::size_t trial_ = 0;
};

}  // namespace dqmc
