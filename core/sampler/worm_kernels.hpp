// With P = ⟨c_i(τ) c†_j(0)⟩ and H = ⟨c†_i(τ) c_j(0)⟩, a worm multiplies a matrix's determinant by
//
//   1 + a² g P    or    1 + a² g H,    or for the parity by    (1 − 2 n_i(τ)) (1 − 2 n_j(0)) + 4 P
//   H,
//
// where a is kWormShear, and the line g of a spare mode is ½ at a temperature and 1 in a ground
// state.
#pragma once

#include "core/backend/backend.hpp"
#include "core/base/random.hpp"
#include "core/sampler/column_sums.hpp"
#include "core/stabilize/insertion.hpp"

namespace dqmc {

// A pass that draws among all insertions has a few random numbers for each slice. The first two are
// for the single ones.
DQMC_HOST_DEVICE Index draw_number(int l, int of_slice) { return Index{l} * 8 + of_slice; }

// The worms that end at one time.
template <class Scalar>
struct WormCandidates {
  static constexpr int kMostKinds = 4;

  Matrices<Scalar> green;
  Matrices<Scalar> particle;
  Matrices<Scalar> hole;
  const Scalar* first_parities;  // [matrices, modes]
  int modes;
  int matrices;  // of a walker
  int copies;
  int l;
  double transfer;  // a² g
  int kinds;
  Worm worms[kMostKinds];

  // Of |W|.
  [[nodiscard]] DQMC_KERNEL double factor(Index walker, int kind, int i, int j) const {
    const Scalar one = from_real<Scalar>(1);
    double squared = 1;
    for (Index m = walker * matrices; m < (walker + 1) * matrices; ++m) {
      const Scalar line =
          adds_particle(worms[kind], m - walker * matrices) ? particle(m, i, j) : hole(m, i, j);
      squared *= abs2(worms[kind] != Worm::kParity
                          ? one + transfer * line
                          : (2.0 * green(m, i, i) - one) * first_parities[m * modes + j] +
                                4.0 * (conj(line) * particle(m, i, j)));
    }
    return copies == 2 ? squared : sqrt(squared);
  }
};

// 1 − 2n at the start. One element for each matrix and mode.
template <class Scalar>
struct NoteParities {
  Matrices<Scalar> green;
  int modes;
  Scalar* parities;

  DQMC_KERNEL void operator()(Index k) const {
    const int mode = static_cast<int>(k % modes);
    parities[k] = 2.0 * green(k / modes, mode, mode) - from_real<Scalar>(1);
  }
};

// The part of the mean factor that has one first mode, in a table for each walker and kind.
template <class Scalar>
struct SumWorms {
  WormCandidates<Scalar> candidates;
  ColumnSums of_modes;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const int walker = of_modes.table_of(item) / candidates.kinds;
    const int kind = of_modes.table_of(item) % candidates.kinds;
    of_modes.find(team, item, scratch, abs2(candidates.modes),
                  [&](int i, int j) { return candidates.factor(walker, kind, i, j); });
  }
};

// Adds the worms of one time to each walker's sum of odds. Each kind replaces what the walker has
// drawn so far with its share of that sum, so that the end of the pass leaves a heat bath among
// all. One element for each walker.
template <class Scalar>
struct OfferWorms {
  WormCandidates<Scalar> candidates;
  const double* of_modes;
  double odds[WormCandidates<Scalar>::kMostKinds];
  RandomStream random;
  double* sums;
  Insertion* drawn;
  double* mean_factors;  // [walkers, kinds]

  DQMC_KERNEL void operator()(Index walker) const {
    const int modes = candidates.modes;
    for (int kind = 0; kind < candidates.kinds; ++kind) {
      const double* parts = of_modes + (walker * candidates.kinds + kind) * modes;
      double mean = 0;
      for (int j = 0; j < modes; ++j) mean += parts[j];
      mean_factors[walker * candidates.kinds + kind] = mean;
      sums[walker] += odds[kind] * mean;
      const auto [test, place] =
          random.uniform(Purpose::kWorm, walker, draw_number(candidates.l, kind + 2));
      if (!(test * (1 + sums[walker]) < odds[kind] * mean)) continue;
      double rest = place * mean;
      int j = 0;
      for (; j + 1 < modes && rest > parts[j]; ++j) rest -= parts[j];
      int i = 0;
      for (rest *= 1.0 * modes * modes; i + 1 < modes; ++i) {
        rest -= candidates.factor(walker, kind, i, j);
        if (rest < 0) break;
      }
      drawn[walker] = {.l = candidates.l, .i = i, .j = j, .worm = candidates.worms[kind]};
    }
  }
};

// A projection would take a particle that a worm has moved for good, if that lowered the energy. So
// outside a worm the full spare mode lies below all levels, and the empty one above. One element
// for each matrix and slice.
template <class Scalar>
struct SetSpareFactors {
  HeldInsertions held;
  int ltrot;
  int in_slice;  // factors of one matrix
  double largest;
  Scalar* diagonal;

  DQMC_KERNEL void operator()(Index k) const {
    const Insertion& insertion = held.of_walkers[k / ltrot / held.matrices];
    const bool is_within =
        insertion.worm != Worm::kNone && k % ltrot >= held.start && k % ltrot < insertion.l;
    diagonal[k * in_slice + held.first_spare] = from_real<Scalar>(is_within ? 1 : largest);
    diagonal[k * in_slice + held.first_spare + 1] = from_real<Scalar>(is_within ? 1 : 1 / largest);
  }
};

}  // namespace dqmc
