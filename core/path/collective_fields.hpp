#pragma once

#include "core/fermion/fermions.hpp"
#include "core/field/discrete_field.hpp"
#include "core/path/collective_kernels.hpp"

namespace dqmc {

// A CollectiveLayer on a device, for so many walkers.
template <class Scalar>
class CollectiveFields {
 public:
  CollectiveFields(Backend& backend, const Fermions& fermions, const DiscreteField& field,
                   const CollectiveLayer& layer, int walkers);

  // Draws its values on the work's slice, and sets their factors. H is right · left†.
  void draw(const VertexBlock<Scalar>& work, Matrices<Scalar> right, Matrices<Scalar> left);
  // Brings its factors into line with the values of the first walkers.
  void write(const FieldView<Scalar>& field, int walkers, Range slices);

 private:
  [[nodiscard]] CollectiveView<Scalar> view(const FieldView<Scalar>& field) const {
    return {field, vertices_, root_.data(), exponents_.data()};
  }

  Backend& backend_;
  Range vertices_;
  Buffer<double> root_;
  Buffer<LinearExponent> exponents_;
  Buffer<VertexOdds<Scalar>> own_odds_;
  Buffer<Complex> slopes_;
};

}  // namespace dqmc
