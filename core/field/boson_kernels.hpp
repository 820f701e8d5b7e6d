// The field of all bosons is [walkers, ltrot, components].
#pragma once

#include "core/base/random.hpp"
#include "core/field/polynomial_kernels.hpp"

namespace dqmc {

struct ScaledCopy {
  int from;
  int to;
  double factor;
  double offset = 0;
};

// Between two arrays of slices. One element for each slice and copy.
struct CopyScaled {
  int count;
  const ScaledCopy* copies;
  const double* from;
  int from_width;
  double* to;
  int to_width;
  bool adds = false;

  DQMC_KERNEL void operator()(Index k) const {
    const ScaledCopy own = copies[k % count];
    double& out = to[k / count * to_width + own.to];
    out = own.factor * from[k / count * from_width + own.from] + (adds ? out : own.offset);
  }
};

// Operators act at the end of a slice, between two values of a scalar. Either alone would shift its
// correlators with the fermions by dτ/2, so each field takes one of them, by a digit of its own
// that is as good as random. One element for each link.
template <class Scalar>
struct SetLinks {
  FieldShape shape;
  int links_in_slice;
  int scalars;
  const double* field;
  Scalar* links;

  DQMC_KERNEL void operator()(Index k) const {
    constexpr double kDigit = 4096;
    const Index slice = k / links_in_slice;
    const Index own = k % links_in_slice;
    const double first = field[slice / shape.ltrot * shape.ltrot * shape.components];
    const bool takes_next = own < scalars && fmod(floor(first * kDigit), 2.0) != 0;
    const Index next = takes_next ? shape.beside(slice, 1) : -1;
    links[k] = from_real<Scalar>(field[(next < 0 ? slice : next) * shape.components + own]);
  }
};

// One element for each walker.
struct TurnPhases {
  int ltrot;
  const double* angles;   // of each slice
  const Complex* others;  // null for 1
  Complex* phases;

  DQMC_KERNEL void operator()(Index walker) const {
    double sum = 0;
    for (int l = 0; l < ltrot; ++l) sum += angles[walker * ltrot + l];
    phases[walker] = unit_phase(sum) * (others != nullptr ? others[walker] : Complex{1, 0});
  }
};

// On all slices, some components change their sign, or one angle turns by a step.
struct LineMove {
  int first;
  int count;
  double step;  // 0 for the sign
};

// One element for each of the field.
struct MoveLines {
  FieldShape shape;
  const LineMove* moves;
  const double* field;
  double* proposal;

  DQMC_KERNEL void operator()(Index k) const {
    const LineMove move = moves[k / shape.components / shape.ltrot];
    const Index own = k % shape.components - move.first;
    const double moved = move.step != 0 ? remainder(field[k] + move.step, 2 * kPi) : -field[k];
    proposal[k] = own >= 0 && own < move.count ? moved : field[k];
  }
};

// coupling · x x′ in the action, seen from one end.
struct ClusterBond {
  int other;
  int step;
  int number;  // the same from both ends
  double coupling;
};

struct ClusterSeed {
  int list;
  int l;
  int centre;  // which one, of a component that has several
};

// Wolff's cluster (Phys. Rev. Lett. 62, 361), reflected. Each bond has a random number of its own,
// so the cluster does not depend on the order in which it grows. One team for each walker.
struct ReflectCluster {
  enum Mark : std::uint8_t { kOutside, kJoined, kExpanded };

  FieldShape shape;
  RandomStream random;
  int bond_count;
  const int* begin;  // of each component's bonds
  const ClusterBond* bonds;
  const int* centre_begin;  // of each component's centres
  const double* centres;
  const ClusterSeed* seed_of;
  const int* seed_begin;
  const int* seeds;
  const double* field;
  std::uint8_t* marks;  // like the field
  double* proposal;
  double* log_bias;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const Index length = Index{shape.ltrot} * shape.components;
    const Index first = walker * length;
    team.each(length, [&](Index k) { marks[first + k] = kOutside; });
    team.sync();
    const ClusterSeed seed = seed_of[walker];
    team.each(seed_begin[seed.list + 1] - seed_begin[seed.list], [&](Index k) {
      marks[first + Index{seed.l} * shape.components + seeds[seed_begin[seed.list] + k]] = kJoined;
    });
    team.sync();
    for (double grows = 1; grows > 0;) {
      grows = 0;
      team.each(length, [&](Index k) {
        if (marks[first + k] != kJoined) return;
        grow(walker, first + k);
        grows = 1;
      });
      grows = team.max(grows);
    }
    double change = 0;
    team.each(length, [&](Index k) {
      const Index at = first + k;
      proposal[at] = marks[at] == kOutside ? field[at] : field[at] - 2 * excess(at);
      if (marks[at] != kOutside)
        for_outer_bonds(at, [&](Index /*other*/, Index /*index*/, double cost) { change += cost; });
    });
    change = team.sum(change);
    if (team.leads()) log_bias[walker] = change;
  }

 private:
  [[nodiscard]] DQMC_KERNEL double excess(Index at) const {
    const int* own = centre_begin + at % shape.components;
    const int choice = seed_of[at / shape.components / shape.ltrot].centre;
    return field[at] - centres[own[0] + choice % (own[1] - own[0])];
  }

  // Calls visit(the far end, the bond's place among the random numbers, what cutting it costs).
  template <class Visit>
  DQMC_KERNEL void for_outer_bonds(Index at, const Visit& visit) const {
    const Index slice = at / shape.components;
    const Index own = at % shape.components;
    for (int k = begin[own]; k < begin[own + 1]; ++k) {
      const ClusterBond bond = bonds[k];
      const Index beside = shape.beside(slice, bond.step);
      const Index other = beside * shape.components + bond.other;
      if (beside < 0 || marks[other] != kOutside) continue;
      visit(other, (bond.step > 0 ? beside : slice) % shape.ltrot * bond_count + bond.number,
            -2 * bond.coupling * excess(at) * excess(other));
    }
  }

  // What its stack can't hold waits for the next round.
  DQMC_KERNEL void grow(Index walker, Index start) const {
    constexpr int kDepth = 32;
    Index stack[kDepth]{start};
    for (int size = 1; size > 0;) {
      const Index at = stack[--size];
      marks[at] = kExpanded;
      for_outer_bonds(at, [&](Index other, Index index, double cost) {
        if (cost <= 0 || random.uniform(Purpose::kClusterBond, walker, index).first < exp(-cost))
          return;
        marks[other] = kJoined;
        if (size < kDepth) stack[size++] = other;
      });
    }
  }
};

}  // namespace dqmc
