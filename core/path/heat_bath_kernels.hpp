// A walker Φ takes one vertex after another. With the trial orbitals Ψ and H = Φ (Ψ†Φ)⁻¹ Ψ†, a
// value s multiplies the rows of its pivots by 1 + Δ_s, and so the overlap of each matrix by
// det(1 + Δ_s H) among those pivots. Call the product of those r_s, and with the value's own weight
// z_s. Then s is drawn with the chance
//
//   p_s = max(0, Re z_s) / Σ max(0, Re z),
//
// and the walker's weight gains that sum (Zhang, Carlson and Gubernatis, 1997). For a complex z
// this is the phaseless rule, |z| max(0, cos arg z). As in local_kernels.hpp, inverting a block S
// of pivots in place leaves the updated H on those not yet drawn, and at the end (Δ⁻¹ + H_SS)⁻¹.
//
// Without the constraint p_s is |z_s| / Σ |z|, and the weight gains the true ratio over p_s.
#pragma once

#include "core/backend/backend.hpp"
#include "core/field/discrete_kernels.hpp"

namespace dqmc {

// A vertex's values are numbered from 0 here.
template <class Scalar>
struct VertexOdds {
  int values;
  Scalar own[kMostValues];

  [[nodiscard]] DQMC_HOST_DEVICE int state(int number) const {
    return values == kMostValues ? number : number + 1;
  }
};

// What a walker's weight has gained on a leg of its path.
template <class Scalar>
struct Tally {
  LogDeterminant<Scalar> gain;
  int stops;                       // how often the constraint has forbidden a value or a step
  LogDeterminant<Scalar> overlap;  // when it was last taken
};

struct HeatBath {
  bool is_constrained;
  // The weight has each computed determinant to this power, and its conjugate to that.
  int power;
  int conjugate_power;

  template <class Scalar>
  [[nodiscard]] DQMC_KERNEL Scalar in_weight(Scalar determinant) const {
    Scalar product = determinant;
    DQMC_NO_UNROLL
    for (int k = 1; k < power + conjugate_power; ++k)
      product = product * (k < power ? determinant : conj(determinant));
    return product;
  }

  // Up to a factor; returns their sum.
  template <class Scalar>
  DQMC_KERNEL double find_chances(const VertexOdds<Scalar>& odds, int values, const Scalar* ratios,
                                  double* chances) const {
    double total = 0;
    for (int k = 0; k < values; ++k) {
      const Scalar z = odds.own[k] * ratios[k];
      total += chances[k] = is_constrained ? fmax(real(z), 0.0) : magnitude(z);
    }
    return total;
  }

  static DQMC_KERNEL int draw(int values, const double* chances, double threshold) {
    int drawn = 0;
    for (int k = 0; k + 1 < values; ++k) drawn += (threshold -= chances[k]) >= 0 ? 1 : 0;
    return drawn;
  }

  // What the weight gains, but for the change of the overlap, which TakeOverlap brings.
  struct Gains {
    double log_abs = 0;
    double angle = 0;
    double stops = 0;
  };
  template <class Scalar>
  DQMC_KERNEL void add_gain(const VertexOdds<Scalar>& odds, int values, const Scalar* ratios,
                            int drawn, Gains& gains) const {
    double chances[kMostValues];
    const double total = find_chances(odds, values, ratios, chances);
    const Scalar gain = is_constrained ? total * reciprocal(ratios[drawn])
                                       : total / chances[drawn] * odds.own[drawn];
    gains.log_abs += log(abs2(gain)) / 2;
    gains.angle += kIsComplex<Scalar> ? atan2(imag(gain), real(gain)) : real(gain) < 0 ? kPi : 0;
    for (int k = 0; k < values; ++k) gains.stops += chances[k] == 0 ? 1 : 0;
  }
};

// The vertices of slice l whose pivots are `size` in a row.
template <class Scalar>
struct VertexBlock {
  FieldView<Scalar> field;
  HeatBath bath;
  const VertexOdds<Scalar>* odds;
  RandomStream random;
  int l;
  int slice_of_sweep;
  int first_vertex;
  int size;
  Matrices<Scalar> density;  // H_SS
  Matrices<Scalar> inverse;  // for (Δ⁻¹ + H_SS)⁻¹
  Tally<Scalar>* tallies;

  [[nodiscard]] DQMC_HOST_DEVICE int walkers() const { return density.count / field.matrices; }
  [[nodiscard]] DQMC_KERNEL double uniform(Index walker, int vertex) const {
    return random
        .uniform(Purpose::kPathStep, walker, Index{slice_of_sweep} * field.components + vertex)
        .first;
  }
  [[nodiscard]] DQMC_KERNEL Scalar change(int slot, int matrix, int state) const {
    return field.factor(slot, matrix).of_state[state] - from_real<Scalar>(1);
  }
  DQMC_KERNEL void note(Index walker, const HeatBath::Gains& gains) const {
    Tally<Scalar>& tally = tallies[walker];
    tally.gain.log_abs += gains.log_abs;
    tally.gain.phase = tally.gain.phase * narrowed<Scalar>(unit_phase(gains.angle));
    tally.stops += static_cast<int>(gains.stops);
  }
};

// For vertices of two values that have one pivot in one matrix, or two pivots and no copies, either
// in two matrices or in the same. Each draw waits for the one before, so those of two pivots have
// no branch. One team for each walker.
template <class Scalar, int kBlocks, int kSlots = 1>
struct DrawSites {
  static constexpr int kPivots = kBlocks * kSlots;
  static constexpr int kMostLanes = kChoiceLanes<Scalar>;
  static constexpr int kMostRegisters = kBlocks == 1 ? 128 : 255;

  VertexBlock<Scalar> work;

  struct alignas(16) Site {
    VertexOdds<Scalar> odds;
    Scalar changes[2][kPivots];
    Scalar ratios[2];
    double uniform;
    int drawn;
  };

  [[nodiscard]] TeamLaunch launch() const {
    return {work.walkers(), kMostLanes,
            kLargestBlock * Index{sizeof(Site)} + kBlocks * choice_scratch_bytes<Scalar>()};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* scratch) const {
    using Block = typename Team::template ChoiceBlock<Scalar, Elimination::kInverse>;
    auto* sites = static_cast<Site*>(scratch);
    auto* shared = reinterpret_cast<char*>(sites + kLargestBlock);
    if constexpr (kBlocks == 1) {
      Block blocks[] = {Block(shared)};
      draw(team, walker, sites, blocks);
    } else {
      Block blocks[] = {Block(shared), Block(shared + choice_scratch_bytes<Scalar>())};
      draw(team, walker, sites, blocks);
    }
  }

 private:
  // Past the last one they change nothing.
  [[nodiscard]] DQMC_KERNEL Site site_at(Index walker, int number) const {
    const bool is_past = number * kSlots >= work.size;
    const int vertex = work.first_vertex + (is_past ? 0 : number);
    Site site{work.odds[vertex]};
    if (is_past) return site;
    site.uniform = work.uniform(walker, vertex);
    for (int k = 0; k < 2 * kPivots; ++k)
      site.changes[k % 2][k / 2] = work.change(
          work.field.vertices[vertex].first_slot + k / 2 % kSlots, k / 2 / kSlots, 1 + k % 2);
    return site;
  }

  template <class Team, class Block>
  DQMC_KERNEL void draw(const Team& team, Index walker, Site* sites,
                        Block (&blocks)[kBlocks]) const {
    // A GPU takes whole panels, and would repeat the last site to fill one.
    const int steps =
        DQMC_GPU_OR_CPU((work.size + kChoicePanel - 1) / kChoicePanel * kChoicePanel, work.size);
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      blocks[block].fill(
          work.size, [corner = settled(&work.density(walker * kBlocks + block, 0, 0)),
                      pitch = work.density.pitch](int i, int j) { return corner[j * pitch + i]; });
    }
    team.each(steps / kSlots, [&](Index k) { sites[k] = site_at(walker, static_cast<int>(k)); });
    team.sync();
    const auto choose = [&](int k, const auto& square, Scalar(&gains)[kPivots]) {
      return draw_site<Block>(sites[k], square, gains);
    };
    if constexpr (kSlots == 1) {
      Block::eliminate_chosen(blocks, steps, choose);
    } else {
      Block::eliminate_pairs(blocks, steps, choose);
    }
    team.sync();
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      blocks[block].drain(0, work.size,
                          [corner = settled(&work.inverse(walker * kBlocks + block, 0, 0)),
                           pitch = work.inverse.pitch](int i, int j, Scalar value) {
                            corner[j * pitch + i] = value;
                          });
    }
    HeatBath::Gains gains;
    team.each(work.size / kSlots, [&](Index k) {
      const Site& site = sites[k];
      work.bath.add_gain(site.odds, 2, site.ratios, site.drawn, gains);
      for (int slot = 0; slot < kSlots; ++slot)
        work.field.set(walker, work.l, work.field.vertices[work.first_vertex + k].first_slot + slot,
                       value_of_state(1 + site.drawn));
    });
    gains = {team.sum(gains.log_abs), team.sum(gains.angle), team.sum(gains.stops)};
    if (team.leads()) work.note(walker, gains);
  }

  // `square` has H among the site's pivots, in each matrix. On a GPU, all lanes of one warp call
  // it.
  template <class Block>
  DQMC_KERNEL bool draw_site(Site& site, const Scalar (&square)[kPivots * kSlots],
                             Scalar (&gains)[kPivots]) const {
    Scalar of_pivot[2][kPivots];
    Scalar ratios[2];
    DQMC_UNROLL
    for (int k = 0; k < 2; ++k) {
      DQMC_UNROLL
      for (int pivot = 0; pivot < kPivots; ++pivot)
        of_pivot[k][pivot] = multiply_add(site.changes[k][pivot], square[pivot * (2 * kSlots - 1)],
                                          from_real<Scalar>(1));
      ratios[k] = kPivots == 1 ? work.bath.in_weight(of_pivot[k][0])
                               : of_pivot[k][0] * of_pivot[k][kPivots - 1];
      if constexpr (kSlots == 2)
        ratios[k] = multiply_add(-site.changes[k][0] * site.changes[k][1], square[1] * square[2],
                                 ratios[k]);
    }
    double chances[2];
    const double total = work.bath.find_chances(site.odds, 2, ratios, chances);
    const bool is_second = HeatBath::draw(2, chances, site.uniform * total) == 1;
    DQMC_UNROLL
    for (int pivot = 0; pivot < kPivots; ++pivot) {
      // In one matrix, the second pivot brings what the first leaves of the whole ratio.
      const Scalar change = site.changes[is_second ? 1 : 0][pivot];
      gains[pivot] =
          kSlots == 2 && pivot == 1
              ? change * (is_second ? of_pivot[1][0] : of_pivot[0][0]) *
                    Block::reciprocal_of(is_second ? ratios[1] : ratios[0])
              : change * Block::reciprocal_of(is_second ? of_pivot[1][pivot] : of_pivot[0][pivot]);
    }
    if (DQMC_GPU_OR_CPU(threadIdx.x % warpSize == 0, true)) {
      site.ratios[0] = ratios[0];
      site.ratios[1] = ratios[1];
      site.drawn = is_second ? 1 : 0;
    }
    return true;
  }
};

// For all others. One team for each walker.
template <class Scalar>
struct DrawAnyVertices {
  static constexpr int kMostPivots = 32;  // of a block

  VertexBlock<Scalar> work;
  int most_slots;  // of a vertex

  [[nodiscard]] TeamLaunch launch() const {
    return {work.walkers(), Index{work.size} * work.size,
            Index{sizeof(Scalar)} * work.field.matrices *
                (kMostValues * area() + Index{2} * kMostPivots)};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* scratch) const {
    const int matrices = work.field.matrices;
    auto* corners = static_cast<Scalar*>(scratch);
    Scalar* crosses = corners + Index{matrices} * kMostValues * area();
    each_element(team, [&](int m, int i, int j) {
      work.inverse(walker * matrices + m, i, j) = work.density(walker * matrices + m, i, j);
    });
    HeatBath::Gains gains;
    for (int vertex = work.first_vertex, pivot = 0; pivot < work.size; ++vertex) {
      const int first_slot = work.field.vertices[vertex].first_slot;
      const int slots = work.field.vertices[vertex].slots;
      const VertexOdds<Scalar>& odds = work.odds[vertex];
      team.sync();
      team.each(odds.values, matrices, [&](int k, int m) {
        Scalar* corner = corners + (k * matrices + m) * area();
        for (int n = 0; n < slots * slots; ++n) {
          const int i = n % slots;
          corner[n] =
              multiply_add(work.change(first_slot + i, m, odds.state(k)),
                           work.inverse(walker * matrices + m, pivot + i, pivot + n / slots),
                           from_real<Scalar>(i == n / slots ? 1 : 0));
        }
        corner[0] = determinant(corner, slots);
      });
      team.sync();
      const int drawn = draw(walker, vertex, corners, gains);
      for (int n = 0; n < slots; ++n) {
        if (team.leads())
          work.field.set(walker, work.l, first_slot + n, value_of_state(odds.state(drawn)));
        eliminate(team, walker, pivot++, first_slot + n, odds.state(drawn), crosses);
      }
    }
    if (team.leads()) work.note(walker, gains);
  }

 private:
  [[nodiscard]] DQMC_HOST_DEVICE Index area() const {
    return most_slots > 0 ? Index{most_slots} * most_slots : 1;
  }

  template <class Team, class Body>
  DQMC_KERNEL void each_element(const Team& team, const Body& body) const {
    for (int m = 0; m < work.field.matrices; ++m)
      team.each(work.size, work.size, [&](int j, int i) { body(m, i, j); });
  }

  // It is near 1, so it needs no pivoting.
  static DQMC_KERNEL Scalar determinant(Scalar* square, int side) {
    auto product = from_real<Scalar>(1);
    for (int k = 0; k < side; ++k) {
      product = product * square[k * side + k];
      for (int j = k + 1; j < side; ++j) {
        const Scalar gain = -square[j * side + k] * reciprocal(square[k * side + k]);
        for (int i = k + 1; i < side; ++i) square[j * side + i] += gain * square[k * side + i];
      }
    }
    return product;
  }

  // Each lane finds the same.
  DQMC_KERNEL int draw(Index walker, int vertex, const Scalar* corners,
                       HeatBath::Gains& gains) const {
    const VertexOdds<Scalar>& odds = work.odds[vertex];
    Scalar ratios[kMostValues]{};
    for (int k = 0; k < odds.values; ++k) {
      auto product = from_real<Scalar>(1);
      for (int m = 0; m < work.field.matrices; ++m)
        product = product * corners[(k * work.field.matrices + m) * area()];
      ratios[k] = work.bath.in_weight(product);
    }
    double chances[kMostValues]{};
    const double total = work.bath.find_chances(odds, odds.values, ratios, chances);
    const int drawn = HeatBath::draw(odds.values, chances, work.uniform(walker, vertex) * total);
    work.bath.add_gain(odds, odds.values, ratios, drawn, gains);
    return drawn;
  }

  // One step of Gauss and Jordan. `crosses` takes each matrix's column and weighted row.
  template <class Team>
  DQMC_KERNEL void eliminate(const Team& team, Index walker, int pivot, int slot, int state,
                             Scalar* crosses) const {
    const auto at = [&](int m, int i, int j) -> Scalar& {
      return work.inverse(walker * work.field.matrices + m, i, j);
    };
    const auto one = from_real<Scalar>(1);
    team.each(work.field.matrices, work.size, [&](int m, int k) {
      const Scalar change = work.change(slot, m, state);
      const Scalar gain = change * reciprocal(multiply_add(change, at(m, pivot, pivot), one));
      crosses[2 * m * kMostPivots + k] = k == pivot ? one : -at(m, k, pivot);
      crosses[(2 * m + 1) * kMostPivots + k] = k == pivot ? gain : gain * at(m, pivot, k);
    });
    team.sync();
    each_element(team, [&](int m, int i, int j) {
      at(m, i, j) =
          multiply_add(crosses[2 * m * kMostPivots + i], crosses[(2 * m + 1) * kMostPivots + j],
                       i == pivot || j == pivot ? Scalar{} : at(m, i, j));
    });
    team.sync();
  }
};

// Ψ + share · Φ, for each walker. One element for each of their numbers.
template <class Scalar>
struct LeanTowardsWalker {
  Index length;  // of one determinant
  const Scalar* trial;
  double share;
  const Scalar* walkers;
  Scalar* guides;

  DQMC_KERNEL void operator()(Index k) const { guides[k] = trial[k % length] + share * walkers[k]; }
};

// Multiplies each walker's gain by the change of its overlap since that was last taken. What the
// draws have not foreseen comes from the hopping, and falls under the constraint too. One element
// for each walker.
template <class Scalar>
struct TakeOverlap {
  HeatBath bath;
  int matrices;
  const LogDeterminant<Scalar>* determinants;
  bool begins;      // a tally, and ignores them
  bool normalizes;  // the walkers, whose overlap is then 1
  Tally<Scalar>* tallies;

  DQMC_KERNEL void operator()(Index walker) const {
    Tally<Scalar>& tally = tallies[walker];
    const LogDeterminant<Scalar> one{0, from_real<Scalar>(1)};
    if (begins) {
      tally = {one, 0, one};
      return;
    }
    LogDeterminant<Scalar> overlap = one;
    for (int m = 0; m < matrices; ++m) {
      const LogDeterminant<Scalar> own = determinants[walker * matrices + m];
      overlap.log_abs += (bath.power + bath.conjugate_power) * own.log_abs;
      overlap.phase = overlap.phase * bath.in_weight(own.phase);
    }
    tally.gain = {tally.gain.log_abs + overlap.log_abs - tally.overlap.log_abs,
                  tally.gain.phase * overlap.phase * conj(tally.overlap.phase)};
    tally.overlap = normalizes ? one : overlap;
    if (!bath.is_constrained) return;
    const double cosine = real(tally.gain.phase);
    tally.gain = {cosine > 0 ? tally.gain.log_abs + log(cosine) : -HUGE_VAL, one.phase};
    tally.stops += cosine > 0 ? 0 : 1;
  }
};

}  // namespace dqmc
