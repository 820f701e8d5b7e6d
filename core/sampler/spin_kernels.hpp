// Single flips of Ising spins, on slice l of a field of [walkers, ltrot, components].
#pragma once

#include "core/base/random.hpp"
#include "core/field/coupling_kernels.hpp"
#include "core/field/polynomial_kernels.hpp"
#include "core/parallel/time_split.hpp"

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

struct SpinOffer {
  int spin;
  double drive;      // of its vertex, whose sign the flip changes
  double threshold;  // for the product of the squared moduli of all matrices' ratios
};

// The spins in the factors of a slice. A vertex offers to flip one of its own.
template <class Scalar>
struct DrivingSpins {
  RandomStream random;
  int copies;
  const int* spin_begin;  // of each vertex's spins
  const int* spins;
  Polynomials drives;
  Polynomials local_fields;
  SetLayerFactors<Scalar> factors;
  double* field;

  [[nodiscard]] DQMC_KERNEL Index slice_of(Index walker, int l) const {
    return walker * drives.shape.ltrot + l;
  }
  [[nodiscard]] DQMC_KERNEL SpinOffer offer(Index walker, int l, int vertex) const {
    const int* own = spins + spin_begin[vertex];
    const auto [test, choice] =
        random.uniform(Purpose::kSpinTest, walker, Index{l} * drives.shape.components + own[0]);
    const int spin = own[static_cast<int>(choice * (spin_begin[vertex + 1] - spin_begin[vertex]))];
    const NearSlice values(drives.shape, field, slice_of(walker, l));
    return {spin, drives.value(vertex, values),
            exp((log(test) + cost_of_flip(local_fields, values, spin)) * 2 / copies)};
  }
  // It multiplies that pivot's factor by 1 + this.
  [[nodiscard]] DQMC_KERNEL Scalar change(int pivot, const SpinOffer& offer) const {
    return from_real<Scalar>(
        expm1(-2 * bounded_exponent(factors.all.pivots[pivot].slope.re * offer.drive)));
  }
  DQMC_KERNEL void write_factors(Index walker, int l, int vertex) const {
    const Index slice = slice_of(walker, l);
    factors.set(slice, vertex, drives.value(vertex, {drives.shape, field, slice}));
  }
};

// One element for each walker and vertex of a layer. Before the fermions decide, it makes the
// offer. Afterwards it makes the flips that they have accepted.
template <class Scalar>
struct FlipDrivingSpins {
  bool is_decided;
  DrivingSpins<Scalar> spins;
  int l;
  Range vertices;
  const int* places;  // of each vertex's first pivot
  FlipOffers<Scalar> offers;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / vertices.count;
    const int vertex = vertices.first + static_cast<int>(k % vertices.count);
    const Index place = walker * offers.modes + places[vertex];
    if (is_decided && offers.accepted[place] == 0) return;
    const SpinOffer offer = spins.offer(walker, l, vertex);
    if (is_decided) {
      spins.field[spins.slice_of(walker, l) * spins.drives.shape.components + offer.spin] *= -1;
      return spins.write_factors(walker, l, vertex);
    }
    offers.accepted[place] = 0;
    offers.thresholds[place] = offer.threshold;
    const LayerPivots& all = spins.factors.all;
    for (int n = all.begin[vertex]; n < all.begin[vertex + 1]; ++n)
      offers.changes[place * all.matrices + n - all.begin[vertex]] = spins.change(n, offer);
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
    for (int l = first_l; l != first_l + slices; l += slices > 0 ? 1 : -1) flip(team, walker, l);
  }

  template <class Team>
  DQMC_KERNEL void flip(const Team& team, Index walker, int l) const {
    const FieldShape shape = local_fields.shape;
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
};

}  // namespace dqmc
