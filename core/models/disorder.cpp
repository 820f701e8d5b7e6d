#include "core/models/disorder.hpp"

#include "core/base/random.hpp"

namespace dqmc {
namespace {

// Each has numbers of its own, so that one width does not change what another draws.
enum class Disordered : std::uint8_t { kEnergy, kHopping, kU };

// In ±1/2.
double drawn(std::int64_t seed, Disordered what, Index place) {
  const RandomStream random{static_cast<std::uint64_t>(seed), 0};
  return random.uniform(Purpose::kDisorder, static_cast<Index>(what), place).first - 0.5;
}

// A crystal's are counted by kind and cell, so that further kinds or an edge do not renumber them.
std::vector<Index> places_of_bonds(const Lattice& lattice) {
  std::vector<Index> places(lattice.bonds());
  for (int b = 0; b < lattice.bonds(); ++b) places[b] = b;
  for (Index place = 0; const std::vector<Step>& kind : lattice.steps_of_hopping) {
    for (const Step step : kind) {
      if (step.direction != 0) places[step.bond] = place;
      ++place;
    }
  }
  return places;
}

}  // namespace

std::vector<double> Disorder::values(int sites) const {
  std::vector<double> result(sites);
  for (int i = 0; i < sites; ++i) result[i] = width * drawn(seed, Disordered::kEnergy, i);
  return result;
}

bool Disorder::apply(Lattice& lattice) const {
  for (int i = 0; const double energy : values(lattice.ndim)) lattice.energy[i++] += energy;
  for (int i = 0; i < lattice.ndim; ++i)
    lattice.interaction[i] += of_u * drawn(seed, Disordered::kU, i);
  for (int b = 0; const Index place : places_of_bonds(lattice)) {
    const double factor = 1 + of_hoppings * drawn(seed, Disordered::kHopping, place);
    lattice.hopping[b] = factor * lattice.hopping[b];
    if (!lattice.spin_hopping.empty())
      lattice.spin_hopping[b] = Complex{factor, 0} * lattice.spin_hopping[b];
    ++b;
  }
  return width != 0 || of_hoppings != 0 || of_u != 0;
}

}  // namespace dqmc
