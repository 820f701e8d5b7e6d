// Flips of spins are seldom accepted, so blocks of delayed updates would move all of G for little.
// Here one team takes a walker's G through whole slices, and passes over it once in each step.
//
// A flip multiplies the factor of its pair S by 1 + Δ, and so the determinant by det(1 + H_SS Δ),
// where H = 1 − G. With V = −Δ (1 + H_SS Δ)⁻¹, G gains H_{:,S} V G_{S,:} just before that factor,
// or G_{:,S} V H_{S,:} just after it. These columns and rows are held, and are added to G in the
// pass that takes it across the step.
#pragma once

#include "core/backend/backend.hpp"
#include "core/field/boson_field.hpp"
#include "core/sampler/pair_steps.hpp"
#include "core/sampler/spin_kernels.hpp"

namespace dqmc {

// Of all that a flip's test depends on, only its neighbour in τ can have changed earlier in the
// pass. Both are places in the walker's field.
struct alignas(16) PairOffer {
  double thresholds[2];  // if that neighbour is −1, and +1
  int neighbour;
  int spin;
  Bond modes;
};

template <class Scalar>
struct PairFactor {
  TwoByTwo<Scalar> crossing;  // going down, the factor's inverse
  TwoByTwo<Scalar> change;    // Δ
};

// The steps of some slices, in the order in which a pass meets them.
template <class Scalar>
struct PairRoute {
  int first_l;
  int slices;
  bool goes_up;
  int in_slice;  // steps
  int pairs;
  int matrices;
  PairOffer* offers;            // [walkers, steps, pairs]
  PairFactor<Scalar>* factors;  // [walkers, steps, matrices, pairs]

  [[nodiscard]] DQMC_HOST_DEVICE int steps() const { return slices * in_slice; }
  [[nodiscard]] DQMC_HOST_DEVICE int l_of(int step) const {
    return goes_up ? first_l + step / in_slice : first_l - step / in_slice;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int within_slice(int step) const {
    return goes_up ? step % in_slice : in_slice - 1 - step % in_slice;
  }
};

// One element for each walker, step and pair. Before the pass it fills the route, and afterwards
// it brings the slices into line with the spins.
template <class Scalar>
struct OfferPairs {
  using Block = TwoByTwo<Scalar>;

  bool is_decided;
  PairRoute<Scalar> route;
  DrivingSpins<Scalar> driving;
  int modes;
  const StepPair* pairs;
  const Block* gates;
  const SpinLinks* links;

  DQMC_KERNEL void operator()(Index k) const {
    const Index row = k / route.pairs;
    const int pair = static_cast<int>(k - row * route.pairs);
    const Index walker = row / route.steps();
    const int step = static_cast<int>(row - walker * route.steps());
    const int l = route.l_of(step);
    const int within = route.within_slice(step);
    const StepPair own = pairs[within * route.pairs + pair];
    if (is_decided) {
      if (own.vertex >= 0) driving.write_factors(walker, l, own.vertex);
      return;
    }
    const SpinOffer offer = own.vertex >= 0 ? driving.offer(walker, l, own.vertex) : SpinOffer{};
    route.offers[k] = own.vertex >= 0 ? with_neighbour(offer, walker, l, own.modes)
                                      : PairOffer{{HUGE_VAL, HUGE_VAL}, 0, 0, own.modes};
    for (int m = 0; m < route.matrices; ++m) {
      const Block gate = gates[(within * route.matrices + m) * route.pairs + pair];
      const Block back = gate.inverse();
      const Block factor = own.layer < 0 ? gate : back * diagonal_of(own, walker, l, m) * gate;
      route.factors[(row * route.matrices + m) * route.pairs + pair] = {
          route.goes_up ? factor : factor.inverse(), back * change_of(own, offer, m) * gate};
    }
  }

 private:
  [[nodiscard]] DQMC_KERNEL PairOffer with_neighbour(const SpinOffer& offer, Index walker, int l,
                                                     Bond of_pair) const {
    const FieldShape shape = driving.drives.shape;
    const SpinLinks link = links[offer.spin];
    const FieldFactor passed = route.goes_up ? link.before : link.after;
    const int its_l = static_cast<int>(shape.beside(l, passed.step));
    PairOffer own{
        {offer.threshold, offer.threshold}, 0, l * shape.components + offer.spin, of_pair};
    if (its_l < 0) return own;
    own.neighbour = its_l * shape.components + passed.component;
    const double* field = driving.field + driving.slice_of(walker, 0) * shape.components;
    const double if_turned =
        exp(8 * link.coupling * field[own.spin] * field[own.neighbour] / driving.copies);
    own.thresholds[0] *= field[own.neighbour] > 0 ? if_turned : 1;
    own.thresholds[1] *= field[own.neighbour] > 0 ? 1 : if_turned;
    return own;
  }

  [[nodiscard]] DQMC_KERNEL Block diagonal_of(const StepPair& own, Index walker, int l,
                                              int matrix) const {
    const Scalar* all =
        driving.factors.diagonal +
        driving.factors.all.place_of(driving.slice_of(walker, l), {own.layer * modes, matrix});
    return Block::diagonal(all[own.modes.i], all[own.modes.j]);
  }

  [[nodiscard]] DQMC_KERNEL Block change_of(const StepPair& own, const SpinOffer& offer,
                                            int matrix) const {
    const LayerPivots& all = driving.factors.all;
    Block change{};
    if (own.vertex < 0) return change;
    for (int n = all.begin[own.vertex]; n < all.begin[own.vertex + 1]; ++n) {
      if (all.pivots[n].matrix != matrix) continue;
      const Scalar value = driving.change(n, offer);
      const bool is_first = all.pivots[n].diagonal == own.layer * modes + own.modes.i;
      change = Block::diagonal(is_first ? value : change.ii, is_first ? change.jj : value);
    }
    return change;
  }
};

// One team for each walker.
template <class Scalar>
struct FlipAlongRoute {
  static constexpr int kMostLanes = 512;
  static constexpr int kMostHeld = 6;  // flips
  // A lane takes one pair of rows in so many pairs of columns.
  static constexpr int kTileWidth = kIsComplex<Scalar> ? 2 : 6;

  PairRoute<Scalar> route;
  FlipFreeSpins<Scalar> free;
  int modes;
  bool keeps_green;  // in the scratch
  Scalar* green;
  int* flips;

  [[nodiscard]] TeamLaunch launch(int walkers) const {
    const Index tiles = Index{route.pairs} * groups();
    return {walkers, ceil_div(tiles, ceil_div(tiles, kMostLanes)),
            Index{sizeof(Offer)} * route.pairs + Index{2} * flag_bytes() +
                route.matrices *
                    (Index{sizeof(Block) * (3 + 2 * kMostHeld) + 2 * sizeof(Factor)} * route.pairs +
                     (keeps_green ? Index{sizeof(Scalar)} * modes * modes : 0))};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* scratch) const {
    const Index elements = Index{route.matrices} * modes * modes;
    Scalar* outside = green + walker * elements;
    Work work = work_in(scratch, walker, outside);
    if (keeps_green) team.each(elements, [&](Index k) { team.fetch(work.green[k], outside[k]); });
    if (!route.goes_up) free.flip(team, walker, route.first_l);
    take_offers(team, work, 0);
    team.await_fetches();
    team.sync();
    int accepted = 0;
    for (int step = 0, left_in_slice = route.in_slice; step < route.steps(); ++step) {
      accepted += decide(team, work, step);
      const bool is_last = step + 1 == route.steps();
      if (--left_in_slice == 0) {
        left_in_slice = route.in_slice;
        if (route.goes_up || !is_last)
          free.flip(team, walker, route.l_of(route.goes_up ? step : step + 1));
      }
      // A few lanes wait for these reads, and meanwhile the others begin.
      if (!is_last) take_offers(team, work, step + 1);
      pass_over_green(team, work, step, true);
    }
    if (keeps_green) team.each(elements, [&](Index k) { outside[k] = work.green[k]; });
    if (team.leads()) flips[walker] += accepted;
  }

 private:
  using Block = TwoByTwo<Scalar>;
  struct alignas(16) Offer {
    double threshold;
    int spin;
  };
  struct Factor {
    Block left;
    Block right;  // its inverse
    Bond modes;
  };
  // A block for each pair. Its rows lie apart, so that neighbouring lanes read neighbours.
  struct Panel {
    struct alignas(16) Row {
      Scalar i, j;
    };
    Row* rows;
    int pairs;

    DQMC_KERNEL Block operator[](int pair) const {
      const Row upper = rows[pair];
      const Row lower = rows[pairs + pair];
      return {upper.i, upper.j, lower.i, lower.j};
    }
    DQMC_KERNEL void set(int pair, const Block& block) const {
      rows[pair] = {block.ii, block.ij};
      rows[pairs + pair] = {block.ji, block.jj};
    }
  };
  // Each array ends in [matrices, pairs], or the first two in [pairs]. What a lane may write while
  // another still reads it has two copies, which take turns.
  struct Work {
    Offer* offers;
    std::uint8_t* passes;  // whether each pair passes its test
    Factor* factors;
    Block* changes;
    Block* corners;  // H_SS, with all flips so far
    Block* weights;  // V
    Block* panels;   // the columns and the rows of each flip that is held
    Scalar* green;
    double* field;
    Index walker;
    int held = 0;
  };

  [[nodiscard]] DQMC_HOST_DEVICE int groups() const {
    return (route.pairs + kTileWidth - 1) / kTileWidth;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int flag_bytes() const { return (route.pairs + 7) / 8 * 8; }

  [[nodiscard]] DQMC_KERNEL Work work_in(void* scratch, Index walker, Scalar* outside) const {
    const int blocks = route.matrices * route.pairs;
    const FieldShape shape = free.local_fields.shape;
    Work work{static_cast<Offer*>(scratch)};
    work.passes = reinterpret_cast<std::uint8_t*>(work.offers + route.pairs);
    work.factors = reinterpret_cast<Factor*>(work.passes + 2 * flag_bytes());
    work.changes = reinterpret_cast<Block*>(work.factors + 2 * blocks);
    work.corners = work.changes + blocks;
    work.weights = work.corners + blocks;
    work.panels = work.weights + blocks;
    work.green =
        keeps_green ? reinterpret_cast<Scalar*>(work.panels + 2 * kMostHeld * blocks) : outside;
    work.field = free.field + walker * shape.ltrot * shape.components;
    work.walker = walker;
    return work;
  }

  [[nodiscard]] DQMC_KERNEL Factor* factors_of(const Work& work, int step, int m) const {
    return work.factors + (step % 2 * route.matrices + m) * route.pairs;
  }
  [[nodiscard]] DQMC_KERNEL Panel panel_of(const Work& work, int flip, int m, bool of_rows) const {
    Block* first =
        work.panels + (2 * (flip * route.matrices + m) + (of_rows ? 1 : 0)) * route.pairs;
    return {reinterpret_cast<typename Panel::Row*>(first), route.pairs};
  }
  [[nodiscard]] DQMC_KERNEL Scalar& at(const Work& work, int m, int i, int j) const {
    return work.green[static_cast<unsigned>((m * modes + j) * modes + i)];
  }
  [[nodiscard]] DQMC_KERNEL Block block_at(const Work& work, int m, Bond rows, Bond columns) const {
    return {at(work, m, rows.i, columns.i), at(work, m, rows.i, columns.j),
            at(work, m, rows.j, columns.i), at(work, m, rows.j, columns.j)};
  }
  static DQMC_KERNEL Block from_one(const Block& block, Bond rows, Bond columns) {
    const auto one = [](int i, int j) { return from_real<Scalar>(i == j ? 1 : 0); };
    return {one(rows.i, columns.i) - block.ii, one(rows.i, columns.j) - block.ij,
            one(rows.j, columns.i) - block.ji, one(rows.j, columns.j) - block.jj};
  }

  template <class Team>
  DQMC_KERNEL void take_offers(const Team& team, const Work& work, int step) const {
    const Index row = work.walker * route.steps() + step;
    team.each(route.pairs, [&](Index pair) {
      const PairOffer offer = route.offers[row * route.pairs + pair];
      for (int m = 0; m < route.matrices; ++m) {
        const auto [crossing, change] =
            route.factors[(row * route.matrices + m) * route.pairs + pair];
        factors_of(work, step, m)[pair] = {crossing, crossing.inverse(), offer.modes};
        work.changes[m * route.pairs + pair] = change;
      }
      work.offers[pair] = {
          work.field[offer.neighbour] > 0 ? offer.thresholds[1] : offer.thresholds[0], offer.spin};
    });
  }

  // G ← G + the held flips, and if it crosses the step, then G ← left G right.
  template <class Team>
  DQMC_KERNEL void pass_over_green(const Team& team, Work& work, int step, bool crosses) const {
    for (int m = 0; m < route.matrices; ++m) {
      const Factor* factors = factors_of(work, step, m);
      team.each(groups(), route.pairs, [&](int group, int pair) {
        const Bond rows = factors[pair].modes;
        int others[kTileWidth];
        Block blocks[kTileWidth];
        DQMC_UNROLL
        for (int k = 0; k < kTileWidth; ++k) {
          // Past the edge, the last pair stands in.
          others[k] =
              group * kTileWidth + k < route.pairs ? group * kTileWidth + k : route.pairs - 1;
          blocks[k] = block_at(work, m, rows, factors[others[k]].modes);
        }
        DQMC_NO_UNROLL
        for (int flip = 0; flip < work.held; ++flip) {
          const Block column = panel_of(work, flip, m, false)[pair];
          DQMC_UNROLL
          for (int k = 0; k < kTileWidth; ++k)
            blocks[k] = blocks[k].plus(column, panel_of(work, flip, m, true)[others[k]]);
        }
        const Block left = factors[pair].left;
        DQMC_UNROLL
        for (int k = 0; k < kTileWidth; ++k) {
          // Reading them again keeps the addresses out of the registers.
          const Bond columns = factors[others[k]].modes;
          const Block block = crosses ? left * blocks[k] * factors[others[k]].right : blocks[k];
          at(work, m, rows.i, columns.i) = block.ii;
          at(work, m, rows.j, columns.i) = block.ji;
          at(work, m, rows.i, columns.j) = block.ij;
          at(work, m, rows.j, columns.j) = block.jj;
        }
      });
    }
    work.held = 0;
    team.sync();
  }

  [[nodiscard]] DQMC_KERNEL bool passes_test(const Work& work, int pair) const {
    const auto ratio = [&](int own) {
      return Block::unit().plus(work.corners[own], work.changes[own]);
    };
    const int end = route.matrices * route.pairs;
    double product = 1;
    for (int own = pair; own < end; own += route.pairs) product *= abs2(ratio(own).determinant());
    if (!(product > work.offers[pair].threshold)) return false;
    for (int own = pair; own < end; own += route.pairs)
      work.weights[own] = -work.changes[own] * ratio(own).inverse();
    return true;
  }

  // One pair's share of the flip of another, or of itself.
  DQMC_KERNEL void hold_flip(const Work& work, int step, int flipped, int pair) const {
    for (int m = 0; m < route.matrices; ++m) {
      Factor* factors = factors_of(work, step, m);
      const Bond own = factors[pair].modes;
      const Bond other = factors[flipped].modes;
      Block column = block_at(work, m, own, other);
      Block row = block_at(work, m, other, own);
      DQMC_NO_UNROLL
      for (int flip = 0; flip < work.held; ++flip) {
        const Panel columns = panel_of(work, flip, m, false);
        const Panel rows = panel_of(work, flip, m, true);
        column = column.plus(columns[pair], rows[flipped]);
        row = row.plus(columns[flipped], rows[pair]);
      }
      if (route.goes_up) column = from_one(column, own, other);
      row = work.weights[m * route.pairs + flipped] *
            (route.goes_up ? row : from_one(row, other, own));
      panel_of(work, work.held, m, false).set(pair, column);
      panel_of(work, work.held, m, true).set(pair, row);
      Block& corner = work.corners[m * route.pairs + pair];
      corner = corner.plus(-column, row);
      if (pair != flipped) continue;
      Block& factor = route.goes_up ? factors[pair].left : factors[pair].right;
      factor = factor.plus(factor, work.changes[m * route.pairs + pair]);
      (route.goes_up ? factors[pair].right : factors[pair].left) = factor.inverse();
    }
    if (pair == flipped) work.field[work.offers[pair].spin] *= -1;
  }

  // All pairs are tested at once, as if no earlier one were flipped. So the first that passes has
  // had its true test, and those after it are tested again. Returns the number of flips.
  template <class Team>
  DQMC_KERNEL int decide(const Team& team, Work& work, int step) const {
    const auto passes = [&](int round) { return work.passes + round % 2 * flag_bytes(); };
    team.each(route.pairs, [&](Index pair) {
      for (int m = 0; m < route.matrices; ++m) {
        const Bond own = factors_of(work, step, m)[pair].modes;
        work.corners[m * route.pairs + pair] = from_one(block_at(work, m, own, own), own, own);
      }
      passes(0)[pair] = passes_test(work, static_cast<int>(pair)) ? 1 : 0;
    });
    for (int round = 0, flipped = -1;; ++round, ++work.held) {
      team.sync();
      flipped = team.first_set(passes(round), flipped + 1, route.pairs);
      if (flipped == route.pairs) return round;
      if (work.held == kMostHeld) pass_over_green(team, work, step, false);
      team.each(route.pairs, [&](Index pair) {
        hold_flip(work, step, flipped, static_cast<int>(pair));
        if (pair > flipped)
          passes(round + 1)[pair] = passes_test(work, static_cast<int>(pair)) ? 1 : 0;
      });
    }
  }
};

}  // namespace dqmc
