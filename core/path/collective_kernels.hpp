// The fields of a CollectiveLayer are X = R η, where η has the nodes of its vertices' values. Each
// η is drawn as in heat_bath_kernels.hpp, but with the change of the overlap to first order,
//
//   r = exp(η Σ_i R_ik ∂ ln⟨Ψ|Φ⟩/∂X_i).
//
// TakeOverlap then puts the true change in the place of their product.
#pragma once

#include "core/field/coupling_kernels.hpp"
#include "core/parallel/time_split.hpp"
#include "core/path/heat_bath_kernels.hpp"

namespace dqmc {

// A factor of the layer's diagonal is exp(at_rest + slope X).
struct LinearExponent {
  double at_rest;
  Complex slope;
};

template <class Scalar>
struct CollectiveView {
  FieldView<Scalar> field;
  Range vertices;
  const double* root;               // R, which is symmetric
  const LinearExponent* exponents;  // [places in the layer, matrices]

  // Calls visit(slot, place, matrix, exponent) for each factor that one of the vertices sets.
  template <class Visit>
  DQMC_KERNEL void each_factor(int vertex, const Visit& visit) const {
    const VertexCode& own = field.vertices[vertices.first + vertex];
    for (int slot = own.first_slot; slot < own.first_slot + own.slots; ++slot) {
      const int place = slot - field.vertices[vertices.first].first_slot;
      for (int m = 0; m < field.matrices; ++m)
        visit(slot, place, m, exponents[place * field.matrices + m]);
    }
  }
};

// ∂ ln⟨Ψ|Φ⟩/∂X, from the diagonal of H = right · left†. One element for each walker and vertex.
template <class Scalar>
struct SlopesOfOverlap {
  CollectiveView<Scalar> layer;
  HeatBath bath;
  Matrices<Scalar> right;
  Matrices<Scalar> left;  // of each walker, or of one for all
  Complex* slopes;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / layer.vertices.count;
    Complex sum{};
    layer.each_factor(static_cast<int>(k % layer.vertices.count),
                      [&](int /*slot*/, int place, int m, LinearExponent exponent) {
                        const Index matrix = walker * layer.field.matrices + m;
                        Scalar filling{};
                        for (int j = 0; j < right.columns; ++j)
                          filling +=
                              right(matrix, place, j) * conj(left(matrix % left.count, place, j));
                        sum += exponent.slope * Complex{real(filling), imag(filling)};
                      });
    slopes[k] = 1.0 * bath.power * sum + 1.0 * bath.conjugate_power * conj(sum);
  }
};

// One team for each walker.
template <class Scalar>
struct DrawCollectively {
  CollectiveView<Scalar> layer;
  VertexBlock<Scalar> work;
  const Complex* slopes;  // of the overlap
  const VertexOdds<Scalar>* own_odds;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const Index size = layer.vertices.count;
    HeatBath::Gains gains;
    team.each(size, [&](Index k) {
      Complex of_overlap{};
      for (Index i = 0; i < size; ++i)
        of_overlap += layer.root[i * size + k] * slopes[walker * size + i];
      const VertexOdds<Scalar>& odds = own_odds[k];
      Scalar ratios[kMostValues];
      for (int state = 0; state < kMostValues; ++state)
        ratios[state] = driven_factor<Scalar>(0, of_overlap, node_of(value_of_state(state)));
      double chances[kMostValues];
      const int vertex = layer.vertices.first + static_cast<int>(k);
      const double total = work.bath.find_chances(odds, kMostValues, ratios, chances);
      const int drawn = HeatBath::draw(kMostValues, chances, work.uniform(walker, vertex) * total);
      work.bath.add_gain(odds, kMostValues, ratios, drawn, gains);
      layer.field.values[layer.field.place_of(walker, work.l, vertex)] =
          static_cast<std::int8_t>(value_of_state(drawn));
    });
    gains = {team.sum(gains.log_abs), team.sum(gains.angle), team.sum(gains.stops)};
    if (team.leads()) work.note(walker, gains);
  }
};

// One element for each walker, each of some slices, and each vertex.
template <class Scalar>
struct SetCollectiveFactors {
  CollectiveView<Scalar> layer;
  Range slices;

  DQMC_KERNEL void operator()(Index k) const {
    const FieldView<Scalar>& field = layer.field;
    const Index size = layer.vertices.count;
    const int l = slices.first + static_cast<int>(k / size % slices.count);
    const Index walker = k / size / slices.count;
    double x = 0;
    for (int i = 0; i < size; ++i)
      x += layer.root[i * size + k % size] * node_of(field.at(walker, l, layer.vertices.first + i));
    layer.each_factor(static_cast<int>(k % size),
                      [&](int slot, int /*place*/, int m, LinearExponent exponent) {
                        field.in_diagonal(walker, l, field.slots[slot], m) =
                            driven_factor<Scalar>(exponent.at_rest, exponent.slope, x);
                      });
  }
};

}  // namespace dqmc
