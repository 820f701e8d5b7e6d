// The pieces of the bridge; bridge.hpp has the method.
#pragma once

#include "core/backend/backend.hpp"
#include "core/base/random.hpp"
#include "core/sampler/worm_kernels.hpp"
#include "core/stabilize/insertion_kernels.hpp"

namespace dqmc {

// For each two modes in order: a shear of either sign, twice, and four products of two shears.
constexpr int kInsertionKinds = 8;

// The insertions that one time offers, and the factors by which they would change |W|.
template <class Scalar>
struct Candidates {
  Matrices<Scalar> green;
  int modes;  // without spare ones
  int matrices;
  int copies;
  int l;
  double shear;
  double double_shear;

  [[nodiscard]] DQMC_KERNEL Insertion insertion(int i, int j, int kind) const {
    const double first = kind % 2 == 0 ? 1 : -1;
    if (kind < 4) return {l, i, j, 1, first * shear, 0, 1};
    const double upper = first * double_shear;
    const double lower = kind % 4 < 2 ? double_shear : -double_shear;
    return {l, i, j, 1 + upper * lower, upper, lower, 1};
  }

  DQMC_KERNEL void find_factors(Index walker, int i, int j,
                                double (&factors)[kInsertionKinds]) const {
    DQMC_UNROLL
    for (double& factor : factors) factor = 1;
    for (int m = 0; m < matrices; ++m) {
      const TwoModes<Scalar> modes(green, walker * matrices + m, i, j);
      DQMC_UNROLL
      for (int kind = 0; kind < kInsertionKinds; ++kind)
        factors[kind] *= abs2(modes.ratio(insertion(i, j, kind)));
    }
    if (copies == 2) return;
    DQMC_UNROLL
    for (double& factor : factors) {
      double power = copies % 2 == 1 ? sqrt(factor) : 1;
      for (int k = 1; k < copies; k += 2) power *= factor;
      factor = power;
    }
  }

  // Where the running sum of F, by second modes, passes `rest`.
  [[nodiscard]] DQMC_KERNEL Insertion pick(Index walker, const double* of_modes,
                                           double rest) const {
    int j = 0;
    for (; j + 1 < modes && rest > of_modes[walker * modes + j]; ++j)
      rest -= of_modes[walker * modes + j];
    rest *= 1.0 * modes * kInsertionKinds * (modes - 1);
    Insertion chosen;
    for (int i = 0; i < modes && !(rest < 0); ++i) {
      if (i == j) continue;
      double factors[kInsertionKinds];
      find_factors(walker, i, j, factors);
      for (int kind = 0; kind < kInsertionKinds && !(rest < 0); ++kind) {
        chosen = insertion(i, j, kind);
        rest -= factors[kind];
      }
    }
    return chosen;
  }
};

// Whether a walker takes part at slice l.
DQMC_HOST_DEVICE bool is_free_at(const Insertion& held, int l) {
  return held.l == Insertion::kNowhere || (held.l == l && held.worm == Worm::kNone);
}

// Of all candidates with the same second mode, in a table for each walker.
template <class Scalar>
struct SumCandidates {
  Candidates<Scalar> candidates;
  const Insertion* held;  // null if all walkers take part
  ColumnSums of_modes;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* scratch) const {
    const int modes = candidates.modes;
    const int walker = of_modes.table_of(item);
    if (held != nullptr && !is_free_at(held[walker], candidates.l)) return;
    of_modes.find(team, item, scratch, 1.0 * modes * kInsertionKinds * (modes - 1),
                  [&](int i, int j) {
                    double factors[kInsertionKinds];
                    candidates.find_factors(walker, i, j, factors);
                    double sum = 0;
                    DQMC_UNROLL
                    for (const double factor : factors) sum += factor;
                    return i != j ? sum : 0;
                  });
  }
};

// F, from one walker's of those.
DQMC_HOST_DEVICE double mean_factor(const double* of_modes, int modes) {
  double sum = 0;
  for (int j = 0; j < modes; ++j) sum += of_modes[j];
  return sum;
}

// As OfferWorms, for the single insertions of one time. One element for each walker.
template <class Scalar>
struct OfferInsertions {
  Candidates<Scalar> candidates;
  const double* of_modes;
  double eta;
  int same_time;  // the slice at the other end of a trace, which shares these odds; or their own
  RandomStream random;
  double* sums;
  Insertion* drawn;  // null if nothing is to be drawn

  DQMC_KERNEL void operator()(Index walker) const {
    const double factor = mean_factor(of_modes + walker * candidates.modes, candidates.modes);
    sums[walker] += eta * factor;
    if (drawn == nullptr) return;
    const auto [test, place] = random.uniform(Purpose::kWorm, walker, draw_number(candidates.l, 0));
    if (!(test * (1 + sums[walker]) < eta * factor)) return;
    drawn[walker] = candidates.pick(walker, of_modes, place * factor);
    if (random.uniform(Purpose::kWorm, walker, draw_number(candidates.l, 1)).first < 0.5)
      drawn[walker].l = same_time;
  }
};

// Gives each walker the weight of its sample at one time, and draws its insertion there anew. One
// element for each walker.
template <class Scalar>
struct DrawInsertion {
  // Beyond this F, the plain G is so large that adding an insertion to it would lose its digits.
  // The walker then stays as it is, which is valid since F depends on the field alone.
  static constexpr double kLargestFactor = 1e8;

  Candidates<Scalar> candidates;
  const double* of_modes;
  double eta;
  double share;  // of this time in a mean
  double scale;
  const Scalar* phases;  // null for 1
  RandomStream random;
  Insertion* held;
  std::uint8_t* keeps;
  Scalar* sample_factors;
  double* sums;

  DQMC_KERNEL void operator()(Index walker) const {
    sample_factors[walker] = {};
    if (!is_free_at(held[walker], candidates.l)) return;
    const int modes = candidates.modes;
    const double factor = mean_factor(of_modes + walker * modes, modes);
    const double weight = 1 / (1 + eta * factor);
    sums[walker] += share * weight;
    sample_factors[walker] =
        (scale * weight) * (phases != nullptr ? phases[walker] : from_real<Scalar>(1));
    keeps[walker] = factor < kLargestFactor ? 0 : 1;
    if (keeps[walker] != 0) return;
    const auto [vacancy, place] = random.uniform(Purpose::kInsertion, walker, candidates.l);
    held[walker] =
        vacancy < weight ? Insertion{} : candidates.pick(walker, of_modes, place * factor);
  }
};

// Takes the insertions at slice l out of G, or puts them in. With H = 1 − G, a factor 1 + Δ on the
// modes S multiplies the determinant by det T, where T = 1 + Δ H_SS, and with V = T⁻¹ Δ,
//
//   G ← G − G_{:,S} V H_{S,:} just after it,      G ← G − H_{:,S} V G_{S,:} just before it.
//
// `spare` has the G from before, which a walker that keeps its insertion gets back. One team for
// each matrix.
template <class Scalar>
struct ChangeInsertion {
  // Few matrices have an insertion here.
  static constexpr int kMostLanes = 1024;

  const Insertion* held;
  const std::uint8_t* keeps;
  int matrices;  // of a walker
  int l;
  bool is_after;
  bool removes;
  Matrices<Scalar> green;
  Matrices<Scalar> spare;
  const LogDeterminant<Scalar>* determinants;
  LogDeterminant<Scalar>* plain_determinants;  // written on removal

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index m, void* /*scratch*/) const {
    const int n = green.rows;
    const Insertion insertion = held[m / matrices];
    if (removes && team.leads()) plain_determinants[m] = determinants[m];
    if (insertion.l != l || insertion.worm != Worm::kNone) return;
    if (!removes && keeps[m / matrices] != 0)
      return team.each(n, n, [&](int c, int r) { green(m, r, c) = spare(m, r, c); });
    team.each(n, n, [&](int c, int r) { spare(m, r, c) = green(m, r, c); });
    team.sync();

    const Insertion x = removes ? insertion.inverse() : insertion;
    const double delta[2][2] = {{x.ii - 1, x.ij}, {x.ji, x.jj - 1}};
    const int modes[2] = {x.i, x.j};
    const auto g = [&](int r, int c) { return spare(m, r, c); };
    const auto h = [&](int r, int c) { return from_real<Scalar>(r == c ? 1 : 0) - spare(m, r, c); };
    Scalar t[2][2];
    for (int p = 0; p < 2; ++p) {
      for (int q = 0; q < 2; ++q)
        t[p][q] = from_real<Scalar>(p == q ? 1 : 0) + delta[p][0] * h(x.i, modes[q]) +
                  delta[p][1] * h(x.j, modes[q]);
    }
    const Scalar ratio = regular_determinant(t);
    if (removes && team.leads()) plain_determinants[m].include(ratio);
    Scalar v[2][2];
    for (int q = 0; q < 2; ++q) {
      v[0][q] = (delta[0][q] * t[1][1] - delta[1][q] * t[0][1]) * reciprocal(ratio);
      v[1][q] = (delta[1][q] * t[0][0] - delta[0][q] * t[1][0]) * reciprocal(ratio);
    }
    team.each(n, n, [&](int c, int r) {
      const Scalar left[2] = {is_after ? g(r, x.i) : h(r, x.i), is_after ? g(r, x.j) : h(r, x.j)};
      const Scalar right[2] = {is_after ? h(x.i, c) : g(x.i, c), is_after ? h(x.j, c) : g(x.j, c)};
      green(m, r, c) = g(r, c) - left[0] * (v[0][0] * right[0] + v[0][1] * right[1]) -
                       left[1] * (v[1][0] * right[0] + v[1][1] * right[1]);
    });
  }

 private:
  // A field of weight 0 still adds its W G² to a mean, so it is moved off that zero by a rounding.
  static DQMC_KERNEL Scalar regular_determinant(Scalar (&t)[2][2]) {
    const auto determinant = [&] { return t[0][0] * t[1][1] - t[0][1] * t[1][0]; };
    if (abs2(determinant()) > 0) return determinant();
    t[0][0] = t[0][0] + from_real<Scalar>(1e-13);
    t[1][1] = t[1][1] + from_real<Scalar>(2e-13);
    return determinant();
  }
};

}  // namespace dqmc
