// The field of all bosons is [walkers, ltrot, components].
#pragma once

#include "core/base/random.hpp"
#include "core/field/polynomial_kernels.hpp"

namespace dqmc {

struct ScaledCopy {
  int from;
  int to;
  double factor;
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
    out = own.factor * from[k / count * from_width + own.from] + (adds ? out : 0);
  }
};

// One element for each link.
template <class Scalar>
struct SetLinks {
  int links_in_slice;
  int components;
  const double* field;
  Scalar* links;

  DQMC_KERNEL void operator()(Index k) const {
    links[k] = from_real<Scalar>(field[k / links_in_slice * components + k % links_in_slice]);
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

struct AngleMove {
  int component;
  double step;
};

// One element for each of the field.
struct TurnAngles {
  FieldShape shape;
  const AngleMove* moves;
  const double* field;
  double* proposal;

  DQMC_KERNEL void operator()(Index k) const {
    const AngleMove move = moves[k / shape.components / shape.ltrot];
    proposal[k] = k % shape.components == move.component ? remainder(field[k] + move.step, 2 * kPi)
                                                         : field[k];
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
    return field[at] - centres[at % shape.components];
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
