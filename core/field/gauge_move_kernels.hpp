// The gauge field's global moves. Angles are [walkers, ltrot, bonds], on all of τ.
#pragma once

#include <cstdint>

#include "core/base/random.hpp"
#include "core/field/gauge_kernels.hpp"

namespace dqmc {

enum GaugeMoveKind : std::uint8_t { kReflection, kBondWinding, kSiteWinding };

// A change to the `length` slices from `start` on, of one bond or of all bonds at one site.
struct GaugeMove {
  int bond;  // or −1
  int site;  // or −1
  int start;
  int length;
  // ±1 adds a ramp of that many turns. 0 reverses the order of the angle's rises, which leaves the
  // electric action as it is.
  int turns;
};

// Random moves of one kind, each as likely as its inverse.
struct GaugeCandidates {
  RandomStream random;
  int kind;
  int ndim;
  int bonds;
  int ltrot;

  [[nodiscard]] DQMC_KERNEL GaugeMove at(Index walker, Index candidate) const {
    const RandomPair what = random.uniform(Purpose::kMoveProposal, walker, 2 * candidate);
    const RandomPair when = random.uniform(Purpose::kMoveProposal, walker, 2 * candidate + 1);
    const int side = what.second < 0.5 ? 1 : -1;
    const bool at_site = kind == kReflection ? side > 0 : kind == kSiteWinding;
    // The gentlest ramp is the likeliest to be accepted, so half of them span all of τ.
    const double span = kind == kReflection ? when.second : fmin(2 * when.second, 1 - 1e-9);
    return {at_site ? -1 : static_cast<int>(what.first * bonds),
            at_site ? static_cast<int>(what.first * ndim) : -1,
            static_cast<int>(when.first * ltrot), 2 + static_cast<int>(span * (ltrot - 1)),
            kind == kReflection ? 0 : side};
  }
};

// What a ramp adds to the gauge action.
struct RampCost {
  GaugeGeometry geometry;
  GaugeCouplings couplings;
  int ltrot;
  const int* star_begin;
  const Step* stars;

  template <class Angle>
  [[nodiscard]] DQMC_KERNEL Angle* slice(Angle* angles, Index walker, GaugeMove move,
                                         int offset) const {
    return angles + (walker * ltrot + (move.start + offset) % ltrot) * geometry.bonds;
  }

  // body(bond, direction)
  template <class Body>
  DQMC_KERNEL void each_bond(GaugeMove move, const Body& body) const {
    if (move.site < 0) return body(move.bond, 1);
    for (int s = star_begin[move.site]; s < star_begin[move.site + 1]; ++s)
      body(stars[s].bond, stars[s].direction);
  }

  // On one slice, and the step to the next. It uses cos(a + d) − cos a = −2 sin(a + d/2) sin(d/2).
  [[nodiscard]] DQMC_KERNEL double at(const double* angles, Index walker, GaugeMove move,
                                      int offset, double sine_of_half_slope) const {
    const double half_slope = kPi * move.turns / move.length;
    const double* now = slice(angles, walker, move, offset);
    const double* next = slice(angles, walker, move, offset + 1);
    double rises = 0;
    each_bond(move, [&](int bond, int direction) {
      rises += sin(direction * (next[bond] - now[bond]) + half_slope);
    });
    const double cost = 2 * couplings.electric * sine_of_half_slope * rises;
    // At a site it is a gauge transformation, which no plaquette sees.
    if (move.site >= 0) return cost;
    double loops = 0;
    for (int m = geometry.membership_begin[move.bond]; m < geometry.membership_begin[move.bond + 1];
         ++m) {
      const Membership member = geometry.memberships[m];
      loops += sin(member.direction * geometry.curl(now, member.plaquette) + half_slope * offset);
    }
    return cost - 2 * couplings.magnetic * sin(half_slope * offset) * loops;
  }

  // In every lane.
  template <class Team>
  DQMC_KERNEL double total(const Team& team, const double* angles, Index walker,
                           GaugeMove move) const {
    const double sine = sin(kPi * move.turns / move.length);
    double cost = 0;
    team.each(move.length, [&](Index offset) {
      cost += at(angles, walker, move, static_cast<int>(offset), sine);
    });
    return team.sum(cost);
  }
};

// How likely the gauge action alone is to accept each ramp. One team for each walker and try.
struct WeighWindings {
  RampCost ramp;
  GaugeCandidates candidates;
  int tries;
  const int* made;  // the candidate that each walker's angles hold already, or −1; it is undone
  const double* angles;
  double* weights;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    // No weight may round to zero.
    constexpr double kLargestCost = 600;
    const Index walker = item / tries;
    GaugeMove move = candidates.at(walker, item % tries);
    if (item % tries == made[walker]) move.turns = -move.turns;
    const double cost = ramp.total(team, angles, walker, move);
    if (team.leads()) weights[item] = exp(-fmin(fmax(cost, 0.0), kLargestCost));
  }
};

struct Wandered {
  double cost;
  int accepted;
};

// Metropolis steps with random ramps, in place. One team for each walker.
struct WanderWindings {
  RampCost ramp;
  GaugeCandidates candidates;  // among these bonds and sites
  const int* bonds;
  const int* sites;
  int trials;
  double* angles;
  Wandered* out;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    double total = 0;
    int accepted = 0;
    for (int trial = 0; trial < trials; ++trial) {
      const auto [test, kind] = candidates.random.uniform(Purpose::kTrialTest, walker, trial);
      const GaugeMove move = move_of(walker, trial, kind);
      const double cost = ramp.total(team, angles, walker, move);
      if (!(log(test) < -cost)) continue;
      total += cost;
      ++accepted;
      make(team, walker, move);
    }
    if (team.leads()) out[walker] = {total, accepted};
  }

 private:
  // Each trial picks its kind at random, so that their sequence is as likely as its reverse.
  [[nodiscard]] DQMC_KERNEL GaugeMove move_of(Index walker, Index trial, double uniform) const {
    constexpr double kShareOfSites = 0.25;
    GaugeCandidates own = candidates;
    if (uniform < kShareOfSites) own.kind = kSiteWinding;
    GaugeMove move = own.at(walker, trial);
    if (move.bond >= 0) move.bond = bonds[move.bond];
    if (move.site >= 0) move.site = sites[move.site];
    return move;
  }

  template <class Team>
  DQMC_KERNEL void make(const Team& team, Index walker, GaugeMove move) const {
    team.each(move.length, [&](Index offset) {
      double* slice = ramp.slice(angles, walker, move, static_cast<int>(offset));
      ramp.each_bond(move, [&](int bond, int direction) {
        slice[bond] += direction * move.turns * 2 * kPi * static_cast<double>(offset) / move.length;
      });
    });
    team.sync();
  }
};

// Writes this rank's slices.
struct ProposeGaugeMove {
  GaugeGeometry geometry;
  int ltrot;
  int first_slice;
  const Bond* l_bonds;
  const GaugeMove* moves;
  const double* angles;
  double* proposal;

  DQMC_KERNEL void operator()(Index k) const {
    const Index walker = k / geometry.field_length();
    const int bond = static_cast<int>(k % geometry.bonds);
    const int l = first_slice + static_cast<int>(k / geometry.bonds % geometry.ltrot);
    const GaugeMove move = moves[walker];
    const int offset = (l - move.start + ltrot) % ltrot;
    int direction = bond == move.bond || l_bonds[bond].i == move.site ? 1 : 0;
    if (l_bonds[bond].j == move.site) direction = -1;

    const auto angle_at = [&](int slices) {
      return angles[(walker * ltrot + (move.start + slices) % ltrot) * geometry.bonds + bond];
    };
    if (direction == 0 || offset == 0 || offset >= move.length) {
      proposal[k] = angle_at(offset);
    } else if (move.turns != 0) {
      proposal[k] = angle_at(offset) + direction * move.turns * 2 * kPi * offset / move.length;
    } else {
      proposal[k] = angle_at(0) + angle_at(move.length) - angle_at(move.length - offset);
    }
  }
};

}  // namespace dqmc
