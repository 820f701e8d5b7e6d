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

// Through R, each value enters the own weights of all the vertices.
template <class Scalar>
std::vector<VertexOdds<Scalar>> own_odds_of(const DiscreteField& field, Range vertices,
                                            const std::vector<double>& root) {
  std::vector<VertexOdds<Scalar>> odds(vertices.count, {kMostValues});
  for (Index k = 0; k < vertices.count; ++k) {
    Complex slope{};
    for (Index i = 0; i < vertices.count; ++i)
      slope += root[i * vertices.count + k] *
               exponent_through(field.vertices[vertices.first + i].log_weights).slope;
    for (int state = 0; state < kMostValues; ++state)
      odds[k].own[state] = node_weight(state) / kMostValues *
                           driven_factor<Scalar>(0, slope, node_of(value_of_state(state)));
  }
  return odds;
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
      own_odds_(backend, layer.vertices),
      slopes_(backend, Index{walkers} * layer.vertices) {
  const MatrixBatch one{layer.vertices, 1};
  Buffer<double> modes(backend, layer.modes);
  backend.dense<double>().multiply(one.at(modes.data()), one.at(modes.data()).adjoint(),
                                   one.at(root_.data()), 1, 0);
  own_odds_.upload(own_odds_of<Scalar>(field, vertices_, root_.download()));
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
      DrawCollectively<Scalar>{view(work.field), work, slopes_.data(), own_odds_.data()});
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
