// Single flips of Ising spins, on slice l of a field of [walkers, ltrot, components].
#pragma once

#include "core/base/random.hpp"
#include "core/field/coupling_kernels.hpp"
#include "core/field/polynomial_kernels.hpp"

namespace dqmc {

// Proposals for one layer that no table holds, by their places in it.
template <class Scalar>
struct FlipOffers {
  int modes = 0;
  const int* pivots = nullptr;       // of a vertex at its first place, as [layers, modes]
  double* thresholds = nullptr;      // [walkers, modes]; null if there are no offers
  Scalar* changes = nullptr;         // [walkers, modes, matrices]
  std::uint8_t* accepted = nullptr;  // [walkers, modes]
};

// What a flip adds to the bosons' action.
DQMC_KERNEL double cost_of_flip(const Polynomials& local_fields, const NearSlice& values,
                                int spin) {
  return -2 * values.now[spin] * local_fields.value(spin, values);
}

// One element for each walker and vertex of a layer. Before the fermions decide, it offers to flip
// one spin of the vertex. Afterwards it makes the flips that they have accepted.
template <class Scalar>
struct FlipDrivingSpins {
  bool is_decided;
  RandomStream random;
  int l;
  int first_vertex;
  int vertices;
  int copies;
  const int* places;      // of each vertex's first pivot
  const int* spin_begin;  // of each vertex's spins
  const int* spins;
  Polynomials drives;
  Polynomials local_fields;
  SetLayerFactors<Scalar> factors;
  FlipOffers<Scalar> offers;
  double* field;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / vertices;
    const int vertex = first_vertex + static_cast<int>(k % vertices);
    const Index place = walker * offers.modes + places[vertex];
    if (is_decided && offers.accepted[place] == 0) return;
    const FieldShape shape = drives.shape;
    const Index slice = walker * shape.ltrot + l;
    const int* own = spins + spin_begin[vertex];
    const auto [test, choice] =
        random.uniform(Purpose::kSpinTest, walker, Index{l} * shape.components + own[0]);
    const int spin = own[static_cast<int>(choice * (spin_begin[vertex + 1] - spin_begin[vertex]))];
    const NearSlice values(shape, field, slice);
    const double drive = drives.value(vertex, values);
    if (is_decided) {
      field[slice * shape.components + spin] *= -1;
      factors.set(slice, vertex, -drive);
      return;
    }
    offers.accepted[place] = 0;
    offers.thresholds[place] =
        exp((log(test) + cost_of_flip(local_fields, values, spin)) * 2 / copies);
    const LayerPivots& all = factors.all;
    for (int n = all.begin[vertex]; n < all.begin[vertex + 1]; ++n)
      offers.changes[place * all.matrices + n - all.begin[vertex]] =
          from_real<Scalar>(expm1(-2 * bounded_exponent(all.pivots[n].slope.re * drive)));
  }
};

// The values at the ends of some slices, which the fermions do not see. One team for each walker.
template <class Scalar>
struct FlipFreeSpins {
  RandomStream random;
  int first_l;
  int slices;  // negative to go down
  int colours;
  const int* colour_begin;
  const int* spins;
  Polynomials local_fields;
  double* field;
  int links_in_slice;
  Scalar* links;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const FieldShape shape = local_fields.shape;
    for (int l = first_l; l != first_l + slices; l += slices > 0 ? 1 : -1) {
      const Index slice = walker * shape.ltrot + l;
      const NearSlice values(shape, field, slice);
      for (int colour = 0; colour < colours; ++colour) {
        team.each(colour_begin[colour + 1] - colour_begin[colour], [&](Index k) {
          const int spin = spins[colour_begin[colour] + k];
          const double test =
              random.uniform(Purpose::kSpinTest, walker, Index{l} * shape.components + spin).first;
          if (log(test) > -cost_of_flip(local_fields, values, spin)) return;
          links[slice * links_in_slice + spin] =
              from_real<Scalar>(field[slice * shape.components + spin] *= -1);
        });
        team.sync();
      }
    }
  }
};

}  // namespace dqmc
