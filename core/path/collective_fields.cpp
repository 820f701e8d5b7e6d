#include "core/path/collective_fields.hpp"

namespace dqmc {
namespace {

// The states 1 and 2 of these vertices have X = −1 and X = 1.
LinearExponent exponent_through(const ByState& logs) {
  return {(logs[2].re + logs[1].re) / 2, 0.5 * (logs[2] - logs[1])};
}

std::vector<LinearExponent> exponents_of(const Fermions& fermions, const DiscreteField& field,
                                         int layer) {
  std::vector<LinearExponent> exponents(Index{fermions.modes()} * fermions.matrices());
  for (std::size_t k = 0; k < exponents.size(); ++k)
    exponents[k] = exponent_through(field.log_factors[layer * exponents.size() + k]);
  return exponents;
}

std::vector<Complex> own_slopes_of(const DiscreteField& field, Range vertices) {
  std::vector<Complex> slopes(vertices.count);
  for (int k = 0; k < vertices.count; ++k)
    slopes[k] = exponent_through(field.vertices[vertices.first + k].log_weights).slope;
  return slopes;
}

}  // namespace

template <class Scalar>
CollectiveFields<Scalar>::CollectiveFields(Backend& backend, const Fermions& fermions,
                                           const DiscreteField& field, const CollectiveLayer& layer,
                                           int walkers)
    : backend_(backend),
      vertices_{layer.first_vertex, layer.vertices},
      root_(backend, std::ssize(layer.modes)),
      exponents_(backend, exponents_of(fermions, field, field.vertices[layer.first_vertex].layer)),
      own_slopes_(backend, own_slopes_of(field, vertices_)),
      slopes_(backend, Index{walkers} * layer.vertices) {
  const MatrixBatch one{layer.vertices, 1};
  Buffer<double> modes(backend, layer.modes);
  backend.dense<double>().multiply(one.at(modes.data()), one.at(modes.data()).adjoint(),
                                   one.at(root_.data()), 1, 0);
}

template <class Scalar>
void CollectiveFields<Scalar>::draw(const VertexBlock<Scalar>& work, Matrices<Scalar> right,
                                    Matrices<Scalar> left) {
  const int walkers = right.count / work.field.matrices;
  backend_.for_elements(
      Index{walkers} * vertices_.count,
      SlopesOfOverlap<Scalar>{view(work.field), work.bath, right, left, slopes_.data()});
  backend_.for_teams(
      {walkers, vertices_.count},
      DrawCollectively<Scalar>{view(work.field), work, slopes_.data(), own_slopes_.data()});
  write(work.field, walkers, {work.l, 1});
}

template <class Scalar>
void CollectiveFields<Scalar>::write(const FieldView<Scalar>& field, int walkers, Range slices) {
  backend_.for_elements(Index{walkers} * slices.count * vertices_.count,
                        SetCollectiveFactors<Scalar>{view(field), slices});
}

template class CollectiveFields<double>;
template class CollectiveFields<Complex>;

}  // namespace dqmc
