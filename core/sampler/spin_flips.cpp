#include "core/sampler/spin_flips.hpp"

#include "core/field/continuous_values.hpp"

namespace dqmc {

template <class Scalar>
SpinFlips<Scalar>::SpinFlips(Walkers& walkers, FermionMatrix<Scalar>& matrix, const SpinPlan& plan)
    : walkers_(walkers),
      backend_(walkers.setting().backend),
      fermions_(walkers.fermions()),
      matrix_(matrix),
      plan_(plan),
      layers_(fermions_.layers.of_fields.size()),
      drives_(backend_, fermions_.time, walkers.continuous().kind().components, plan.drives),
      local_fields_(backend_, fermions_.time, walkers.continuous().kind().components,
                    plan.local_fields),
      spins_(backend_, plan.values),
      colours_(backend_, plan.colours),
      pivots_(backend_, among_all_modes(plan.pivots, fermions_)),
      places_(backend_, std::ssize(plan.vertices)),
      pivot_counts_(backend_, std::ssize(layers_) * fermions_.modes()),
      thresholds_(backend_, Index{walkers.count()} * fermions_.modes()),
      changes_(backend_, thresholds_.size() * fermions_.matrices()),
      accepted_(backend_, thresholds_.size()) {
  std::vector<int> places;
  std::vector<int> counts(pivot_counts_.size());
  for (const Vertex& vertex : plan.vertices) {
    if (Range& own = layers_[vertex.layer]; own.count++ == 0)
      own.first = static_cast<int>(places.size());
    places.push_back(vertex.first);
    counts[vertex.layer * fermions_.modes() + vertex.first] = vertex.pivots;
  }
  places_.upload(places);
  pivot_counts_.upload(counts);
}

// In the order of the pass, so that a wall in τ can run along with it.
template <class Scalar>
void SpinFlips<Scalar>::update(RandomStream random, int l, int layer, bool goes_up,
                               const std::function<void(const FlipOffers<Scalar>&)>& decide) {
  const bool is_last = layer == plan_.vertices.back().layer;
  if (is_last && !goes_up) flip_free(random, l, 1);
  FlipDrivingSpins<Scalar> kernel{false,
                                  driving_spins(random),
                                  l,
                                  layers_[layer],
                                  places_.data(),
                                  {fermions_.modes(), pivot_counts_.data(), thresholds_.data(),
                                   changes_.data(), accepted_.data()}};
  const auto launch = [&] {
    walkers_.setting().profile.time("spins", [&] {
      backend_.for_elements(Index{walkers_.count()} * kernel.vertices.count, kernel);
    });
  };
  launch();
  decide(kernel.offers);
  kernel.is_decided = true;
  launch();
  if (is_last && goes_up) flip_free(random, l, 1);
}

template <class Scalar>
void SpinFlips<Scalar>::update_alone(RandomStream random, bool goes_up) {
  const int ltrot = fermions_.time.ltrot;
  if (plan_.vertices.empty()) flip_free(random, goes_up ? 0 : ltrot - 1, goes_up ? ltrot : -ltrot);
}

template <class Scalar>
void SpinFlips<Scalar>::flip_free(RandomStream random, int first, int slices) {
  walkers_.setting().profile.time("spins", [&] {
    backend_.for_teams({walkers_.count(), std::ssize(plan_.colours.front())},
                       free_spins(random, first, slices));
  });
}

template <class Scalar>
DrivingSpins<Scalar> SpinFlips<Scalar>::driving_spins(RandomStream random) {
  const LayerPivots pivots{
      static_cast<int>(plan_.vertices.size()), fermions_.time.ltrot, fermions_.matrices(),
      static_cast<int>(pivot_counts_.size()),  pivots_.begin.data(), pivots_.items.data()};
  return {random,
          fermions_.copies(),
          spins_.begin.data(),
          spins_.items.data(),
          drives_.view(),
          local_fields_.view(),
          {pivots, fermions_.modes(), fermions_.time.dtau * walkers_.mu(), nullptr,
           matrix_.diagonal().data()},
          walkers_.continuous().values_with_factors()};
}

template <class Scalar>
FlipFreeSpins<Scalar> SpinFlips<Scalar>::free_spins(RandomStream random, int first, int slices) {
  return {random,
          first,
          slices,
          static_cast<int>(plan_.colours.size()),
          colours_.begin.data(),
          colours_.items.data(),
          local_fields_.view(),
          walkers_.continuous().values_with_factors(),
          matrix_.links_in_slice(),
          matrix_.links().data()};
}

template class SpinFlips<double>;
template class SpinFlips<Complex>;

}  // namespace dqmc
