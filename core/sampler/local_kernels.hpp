// With D the first factor of the product and H = 1 − G, multiplying D at pivot i by 1 + Δ
// multiplies the determinant by r = 1 + Δ H_ii, and adds (Δ/r) H_{:,i} G_{i,:} to H. For a block S
// of pivots, all accepted flips together make
//
//   G ← G + H_{:,S} V G_{S,:}       V = −(Δ⁻¹ + H_SS)⁻¹ among the accepted pivots, and 0 elsewhere.
//
// Inverting in place, one accepted pivot at a time, leaves the updated H on the undecided ones, so
// the decisions need H_SS alone. In a large matrix the same is done once more, with blocks as
// pivots, in the corner of G that a group of blocks shares. That leaves the group's V in the
// corner.
#pragma once

#include <bit>

#include "core/backend/backend.hpp"
#include "core/backend/pivot_block.hpp"
#include "core/field/discrete_kernels.hpp"
#include "core/sampler/spin_kernels.hpp"

namespace dqmc {

// What the vertices of a block are like.
enum class Pivots : std::uint8_t {
  kWhole,   // one pivot each, and together the whole matrix
  kSingle,  // one pivot each
  kSeveral,
};

// The computed matrices that a layer's field enters: first, first + step, …
struct ActiveMatrices {
  int first;
  int step;
  int count;
};

// Decides the vertices of slice l whose pivots are first … first + size − 1 in `green`. If they are
// the whole matrix it updates G itself; if not, it leaves the `weights` and `taken` of a PivotStep.
// Two matrices have a PivotBlock each. Any more share one, and take turns at each pivot. One team
// for each walker.
template <class Scalar, int kBlocks, Pivots kPivots>
struct DecideVertices {
  static constexpr bool kWhole = kPivots == Pivots::kWhole;
  static constexpr bool kSeveral = kPivots == Pivots::kSeveral;
  static constexpr int kMostLanes = kSeveral ? kManyBlockLanes : kChoiceLanes<Scalar>;
  static constexpr int kMostRegisters = kSeveral ? 255 : kBlocks == 1 ? 128 : 255;
  static constexpr Index kBlockBytes =
      kSeveral ? block_scratch_bytes<Scalar>() : choice_scratch_bytes<Scalar>();

  FieldView<Scalar> field;
  RandomStream random;
  int l;
  int first_slot;
  int first;
  int size;
  int first_vertex;  // where each has one pivot
  ActiveMatrices active;
  int most_steps;  // of one vertex
  Matrices<Scalar> green;
  Matrices<Scalar> weights;
  Matrices<std::uint8_t> taken_pivots;
  int* flips;
  FlipOffers<Scalar> offers;  // in a layer that spins drive

  // For one step of the elimination.
  struct alignas(16) Proposal {
    double threshold;  // for the product of the squared moduli of all the vertex's r
    Scalar change[kBlocks];
    int value;
    int steps;  // of its vertex, at the first of them; otherwise 0
  };

  [[nodiscard]] TeamLaunch launch() const {
    const Index trials = kSeveral ? Index{2} * kBlocks * most_steps * most_steps : 0;
    return {green.count / field.matrices, kMostLanes,
            kLargestBlock * Index{sizeof(Proposal)} + kBlocks * kBlockBytes +
                trials * Index{sizeof(Scalar)}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* scratch) const {
    constexpr Elimination kKind = kWhole ? Elimination::kRankOne : Elimination::kInverse;
    using Block =
        std::conditional_t<kSeveral,
                           typename Team::template PivotBlock<Scalar, kManyBlockLanes, kKind>,
                           typename Team::template ChoiceBlock<Scalar, kKind>>;
    auto* proposals = static_cast<Proposal*>(scratch);
    auto* shared = reinterpret_cast<char*>(proposals + kLargestBlock);
    if constexpr (kBlocks == 1) {
      Block blocks[] = {Block(shared)};
      decide(team, walker, proposals, blocks, shared + kBlockBytes);
    } else {
      Block blocks[] = {Block(shared), Block(shared + kBlockBytes)};
      decide(team, walker, proposals, blocks, shared + 2 * kBlockBytes);
    }
  }

 private:
  struct Decisions {
    std::uint64_t steps = 0;  // a bit for each that is taken
    int vertices = 0;
  };

  template <class Team, class Block>
  DQMC_KERNEL void decide(const Team& team, Index walker, Proposal* proposals,
                          Block (&blocks)[kBlocks], void* trials) const {
    const int steps = size * sharers();
    const auto matrix_of = [&](int block, int step) {
      return walker * field.matrices + own_matrix(block, step);
    };
    const auto corner_of = [&](const Matrices<Scalar>& all, int block, int origin) {
      Scalar* corner = settled(&all(matrix_of(block, 0), origin, origin));
      return [&, corner, pitch = all.pitch](int i, int j) -> Scalar& {
        return corner[i % sharers() * active.step * all.stride +
                      (j / sharers() * pitch + i / sharers())];
      };
    };
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      blocks[block].fill(steps, [&, at = corner_of(green, block, first)](int i, int j) {
        return i % sharers() == j % sharers() ? at(i, j) : Scalar{};
      });
    }
    team.each(steps, [&](Index k) { proposals[k] = propose(walker, static_cast<int>(k)); });
    // Only now, so that a GPU waits for all those reads together.
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block) blocks[block].take_from_one();
    team.sync();
    Decisions accepted;
    if constexpr (kSeveral) {
      accepted = decide_several(team, proposals, blocks, static_cast<Scalar*>(trials));
    } else {
      accepted = decide_single(proposals, blocks);
    }

    const auto taken = [&](int step) { return (accepted.steps >> step & 1U) != 0; };
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block) {
      const auto at = corner_of(kWhole ? green : weights, block, 0);
      blocks[block].drain(0, steps, [&](int i, int j, Scalar value) {
        if (kWhole) {
          at(i, j) = identity(i, j) - value;
        } else if (i % sharers() == j % sharers()) {
          at(i, j) = taken(i) && taken(j) ? -value : Scalar{};
        }
      });
    }
    team.each(size, [&](Index k) {
      const int pivot = static_cast<int>(k);
      const bool flipped = taken(pivot * sharers());
      for (int own = 0; own < kBlocks * sharers() && !kWhole; ++own)
        taken_pivots(matrix_of(own, own), pivot, 0) = flipped ? 1 : 0;
      if (!flipped) return;
      if (offers.thresholds != nullptr) {
        offers.accepted[walker * offers.modes + first_slot % offers.modes + pivot] = 1;
      } else {
        field.set(walker, l, first_slot + pivot, proposals[k * sharers()].value);
      }
    });
    if (team.leads()) flips[walker] += accepted.vertices;
  }

  static DQMC_KERNEL Scalar ratio_of(Scalar change, Scalar pivot) {
    return from_real<Scalar>(1) + change * pivot;
  }

  template <class Block>
  DQMC_KERNEL Decisions decide_single(const Proposal* proposals, Block (&blocks)[kBlocks]) const {
    const auto choose = [&](int step, const Scalar(&pivots)[kBlocks], Scalar(&gains)[kBlocks]) {
      const Proposal proposal = proposals[step];
      double product = 1;
      DQMC_UNROLL
      for (int block = 0; block < kBlocks; ++block) {
        const Scalar ratio = ratio_of(proposal.change[block], pivots[block]);
        product *= abs2(ratio);
        gains[block] = proposal.change[block] * Block::reciprocal_of(ratio);
      }
      return product > proposal.threshold;
    };
    const std::uint64_t steps = Block::eliminate_chosen(blocks, size, choose);
    return {steps, DQMC_GPU_OR_CPU(__popcll(steps), std::popcount(steps))};
  }

  template <class Team, class Block>
  DQMC_KERNEL Decisions decide_several(const Team& team, const Proposal* proposals,
                                       Block (&blocks)[kBlocks], Scalar* trials) const {
    Decisions accepted;
    int tried = 0;
    bool takes = false;
    Block::each_step(size * sharers(), [&](auto step) {
      const Proposal* own = proposals + step.index;
      if (own->steps > 0) {
        // Two places take turns, since a declined vertex ends with no barrier.
        Scalar* trial = trials + (tried++ & 1) * kBlocks * most_steps * most_steps;
        takes = squared_ratio(team, blocks, step.index, own, trial) > own->threshold;
        accepted.vertices += takes ? 1 : 0;
      }
      if (!takes) return;
      for (int block = 0; block < kBlocks; ++block) blocks[block].publish(step);
      team.sync();
      accepted.steps |= std::uint64_t{1} << step.index;
      DQMC_UNROLL
      for (int block = 0; block < kBlocks; ++block) {
        const Scalar change = own->change[block];
        blocks[block].eliminate(step,
                                change * reciprocal(ratio_of(change, blocks[block].pivot(step))));
      }
    });
    return accepted;
  }

  static DQMC_KERNEL Scalar identity(int i, int j) { return from_real<Scalar>(i == j ? 1 : 0); }

  // How many matrices share a block.
  [[nodiscard]] DQMC_KERNEL int sharers() const {
    return kSeveral && kBlocks == 1 ? active.count : 1;
  }
  [[nodiscard]] DQMC_KERNEL int own_matrix(int block, int step) const {
    return active.first + active.step * (kBlocks == 2 ? block : step % sharers());
  }

  // Among the three others, in proportion to their γ.
  static DQMC_KERNEL int another_value(int value, double uniform) {
    const int own = state_of(value);
    double rest = uniform * (kMostValues - node_weight(own));
    int chosen = own;
    for (int state = 0; state < kMostValues && rest > 0; ++state) {
      if (state == own) continue;
      chosen = state;
      rest -= node_weight(state);
    }
    return value_of_state(chosen);
  }

  [[nodiscard]] DQMC_KERNEL Proposal offered(Index walker, int slot, int step) const {
    const Index place = walker * offers.modes + slot % offers.modes;
    Proposal proposal{offers.thresholds[place]};
    if (kSeveral && step % sharers() == 0) proposal.steps = offers.pivots[slot] * sharers();
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block)
      proposal.change[block] = offers.changes[place * field.matrices + own_matrix(block, step)];
    return proposal;
  }

  // Each step of a vertex draws the same random numbers, and so the same new value.
  [[nodiscard]] DQMC_KERNEL Proposal propose(Index walker, int step) const {
    const int slot = first_slot + step / sharers();
    if (offers.thresholds != nullptr) return offered(walker, slot, step);
    const int number = kSeveral ? field.slots[slot].vertex : first_vertex + step;
    const VertexCode& vertex = field.vertices[number];
    const int value = field.at(walker, l, number);
    const auto [test, choice] =
        random.uniform(Purpose::kFlipTest, walker, Index{l} * field.components + number);
    Proposal proposal{};
    proposal.value = vertex.values == kMostValues ? another_value(value, choice) : -value;
    if (kSeveral && slot == vertex.first_slot && step % sharers() == 0)
      proposal.steps = vertex.slots * sharers();
    const int from = state_of(value);
    const int to = state_of(proposal.value);
    double power = field.copies == 1 ? test * test : test;
    if (field.copies > 2) power = exp(log(test) * 2 / field.copies);
    proposal.threshold = power * vertex.thresholds[from][to];
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block)
      proposal.change[block] = field.factor(slot, own_matrix(block, step)).changes[from][to];
    return proposal;
  }

  // |det(1 + Δ H)|² over one vertex's steps, by elimination in a copy of its corner of each block.
  template <class Team, class PivotBlock>
  DQMC_KERNEL double squared_ratio(const Team& team, const PivotBlock (&blocks)[kBlocks], int begin,
                                   const Proposal* own, Scalar* trial) const {
    const int steps = own->steps;
    const auto at = [&](int block, int i, int j) -> Scalar& {
      return trial[(block * steps + j) * steps + i];
    };
    const auto ratio = [&](int block, int k) {
      return ratio_of(own[k].change[block], at(block, k, k));
    };
    DQMC_UNROLL
    for (int block = 0; block < kBlocks; ++block)
      blocks[block].drain(begin, begin + steps, [&](int i, int j, Scalar value) {
        at(block, i - begin, j - begin) = value;
      });
    team.sync();
    double product = 1;
    int k = 0;
    for (; k + 2 < steps; ++k) {
      for (int block = 0; block < kBlocks; ++block) {
        product *= abs2(ratio(block, k));
        const Scalar gain = -own[k].change[block] * reciprocal(ratio(block, k));
        team.each(steps - k - 1, steps - k - 1, [&](int j, int i) {
          at(block, k + 1 + i, k + 1 + j) +=
              gain * at(block, k + 1 + i, k) * at(block, k, k + 1 + j);
        });
      }
      team.sync();
    }
    for (int block = 0; block < kBlocks; ++block) {
      Scalar rest = ratio(block, k);
      if (k + 1 < steps)
        rest = rest * ratio(block, k + 1) - own[k].change[block] * own[k + 1].change[block] *
                                                at(block, k, k + 1) * at(block, k + 1, k);
      product *= abs2(rest);
    }
    return product;
  }
};

}  // namespace dqmc
