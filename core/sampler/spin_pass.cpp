#include "core/sampler/spin_pass.hpp"

#include <cmath>

namespace dqmc {
namespace {

// Plain wraps cross any number of fixed gates at once, and delayed updates take many flips in one
// product of matrices. About 2 tanh a of a spin's flips are accepted, where a is its share of h dτ.
bool pass_pays(const SpinPlan& plan, Index pairs_of_slice) {
  constexpr Index kMostPairsForVertex = 8;
  constexpr double kMostFlipsInLayer = 20;
  if (pairs_of_slice > kMostPairsForVertex * std::ssize(plan.vertices)) return false;
  double flips = 0;
  for (const std::vector<int>& own : plan.values)
    flips += 2 * std::exp(2 * plan.links[own.front()].coupling);
  return flips <=
         kMostFlipsInLayer * (plan.vertices.back().layer - plan.vertices.front().layer + 1);
}

}  // namespace

template <class Scalar>
std::shared_ptr<SpinPass<Scalar>> SpinPass<Scalar>::make(Walkers& walkers,
                                                         const FermionMatrix<Scalar>& matrix,
                                                         SpinFlips<Scalar>& spins) {
  const Fermions& fermions = walkers.fermions();
  const auto steps = pair_steps<Scalar>(matrix.stages_on_host(), matrix.fixed_gates(),
                                        fermions.modes(), spins.vertices_of_layers(),
                                        among_all_modes(spins.plan().pivots, fermions));
  if (!steps || !pass_pays(spins.plan(), std::ssize(steps->pairs))) return nullptr;
  auto pass = std::make_shared<SpinPass>(walkers, spins, *steps);
  return pass->fits() ? pass : nullptr;
}

template <class Scalar>
SpinPass<Scalar>::SpinPass(Walkers& walkers, SpinFlips<Scalar>& spins,
                           const PairSteps<Scalar>& steps)
    : setting_(walkers.setting()),
      spins_(spins),
      pairs_(setting_.backend, steps.pairs),
      gates_(setting_.backend, steps.gates),
      links_(setting_.backend, spins.plan().links),
      offers_(setting_.backend, 0),
      factors_(setting_.backend, 0) {
  kernel_.modes = walkers.fermions().modes();
  kernel_.route.matrices = walkers.fermions().matrices();
  kernel_.route.pairs = (kernel_.modes + 1) / 2;
  kernel_.route.in_slice = static_cast<int>(steps.pairs.size()) / kernel_.route.pairs;
  // Whether it fits depends on this.
  kernel_.keeps_green = !setting_.backend.uses_host_memory();
  kernel_.keeps_green = kernel_.keeps_green && fits();
}

template <class Scalar>
bool SpinPass<Scalar>::fits() const {
  return kernel_.launch(1).scratch_bytes <= setting_.backend.fast_scratch_bytes();
}

template <class Scalar>
void SpinPass<Scalar>::cross(RandomStream random, int from, int to, Matrices<Scalar> green,
                             int* flips) {
  // It bounds the memory of the offers.
  constexpr int kMostSlices = 10;
  Backend& backend = setting_.backend;
  offers_.resize(Index{setting_.walkers} * kMostSlices * pairs_.size());
  factors_.resize(Index{setting_.walkers} * kMostSlices * gates_.size());
  PairRoute<Scalar>& route = kernel_.route;
  route.offers = offers_.data();
  route.factors = factors_.data();
  route.goes_up = to > from;
  kernel_.free = spins_.free_spins(random);
  kernel_.green = green.data;
  kernel_.flips = flips;
  for (; from != to; from += route.goes_up ? route.slices : -route.slices) {
    route.first_l = route.goes_up ? from : from - 1;
    route.slices = std::min(std::abs(to - from), kMostSlices);
    const auto offer = [&](bool is_decided) {
      setting_.profile.time("spins", [&] {
        backend.for_elements(
            setting_.walkers * pairs_.size() * route.slices,
            OfferPairs<Scalar>{is_decided, route, spins_.driving_spins(random), kernel_.modes,
                               pairs_.data(), gates_.data(), links_.data()});
      });
    };
    offer(false);
    setting_.profile.time("flips and wraps",
                          [&] { backend.for_teams(kernel_.launch(setting_.walkers), kernel_); });
    offer(true);
  }
}

template class SpinPass<double>;
template class SpinPass<Complex>;

}  // namespace dqmc
