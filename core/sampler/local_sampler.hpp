#pragma once

#include "core/model/hubbard.hpp"
#include "core/stabilize/green_functions.hpp"

namespace dqmc {

// The Blankenbecler–Scalapino–Sugar sampler, with delayed updates.
template <class Scalar>
class LocalSampler {
 public:
  using Green = GreenFunctions<Scalar>;

  LocalSampler(Backend& backend, Profile& profile, Hubbard<Scalar>& model, Green& green);

  // Proposes to flip each field once.
  typename Green::Reports sweep(RandomStream random, Direction direction,
                                const typename Green::Visitor& visitor);
  // Each walker's accepted flips in the last sweep.
  [[nodiscard]] std::vector<int> flips() const { return flips_.download(); }

  // Proposes to flip a site on all slices at once. Returns how many each walker accepted.
  std::vector<int> move_world_lines(RandomStream random, int attempts);

 private:
  template <int kSpins, bool kWhole>
  void update_slice(RandomStream random, int l, Matrices<Scalar> green);
  std::vector<double> log_determinants();

  Backend& backend_;
  Profile& profile_;
  Hubbard<Scalar>& model_;
  Green& green_;
  MatrixBatch batch_;
  int block_;
  Buffer<Scalar> weights_;
  Buffer<Scalar> columns_;
  Buffer<Scalar> rows_;
  Buffer<int> flips_;
};

}  // namespace dqmc
