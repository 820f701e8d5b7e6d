// A discrete field is [walkers, ltrot, vertices].
#pragma once

#include <cstdint>

#include "core/base/random.hpp"
#include "core/field/vertex_states.hpp"

namespace dqmc {

struct VertexCode {
  int values;  // 2 or 4, or 0 if nothing depends on it
  int first_slot;
  int slots;
  int twin;  // the other half of a vertex that the slice splits in two, or −1
  // From one state to another: what the determinants' ratio must make up for, in the units of the
  // test.
  double thresholds[kMostValues][kMostValues];
  Complex log_weights[kMostValues];
};

// A place in the order of a layer, numbered layer · modes + place.
struct alignas(16) Slot {
  int diagonal;   // layer · modes + mode
  int vertex;     // or −1
  bool is_first;  // of its vertex
};

// Of one slot in one matrix.
template <class Scalar>
struct SlotFactor {
  Scalar of_state[kMostValues];
  Scalar changes[kMostValues][kMostValues];  // from one state to another, relative to the first
};

struct VertexValues {
  int components;
  int ltrot;
  const VertexCode* vertices;
  std::int8_t* values;

  [[nodiscard]] DQMC_HOST_DEVICE Index place_of(Index walker, int l, int vertex) const {
    return (walker * ltrot + l) * components + vertex;
  }
  [[nodiscard]] DQMC_HOST_DEVICE int at(Index walker, int l, int vertex) const {
    return values[place_of(walker, l, vertex)];
  }
};

// The values together with their factors.
template <class Scalar>
struct FieldView : VertexValues {
  int slot_count;
  int matrices;  // that are computed
  int copies;    // how often each one's determinant enters the weight
  const Slot* slots;
  const SlotFactor<Scalar>* factors;  // [slots, matrices]
  Scalar* diagonal;

  [[nodiscard]] DQMC_HOST_DEVICE const SlotFactor<Scalar>& factor(int slot, int matrix) const {
    return factors[Index{slot} * matrices + matrix];
  }

  [[nodiscard]] DQMC_HOST_DEVICE Scalar& in_diagonal(Index walker, int l, Slot slot,
                                                     int matrix) const {
    return diagonal[((walker * matrices + matrix) * ltrot + l) * slot_count + slot.diagonal];
  }

  // Sets the slot's factors, and in a vertex's first slot its value.
  DQMC_HOST_DEVICE void set(Index walker, int l, int slot, int value) const {
    const Slot own = slots[slot];
    for (int m = 0; m < matrices; ++m)
      in_diagonal(walker, l, own, m) = factor(slot, m).of_state[state_of(value)];
    if (own.is_first) values[place_of(walker, l, own.vertex)] = static_cast<std::int8_t>(value);
  }
};

// One element for each value.
struct DrawVertices {
  VertexValues field;
  RandomStream random;

  DQMC_KERNEL void operator()(Index k) const {
    const Index length = Index{field.ltrot} * field.components;
    field.values[k] =
        random.uniform(Purpose::kInitialField, k / length, k % length).first < 0.5 ? 1 : -1;
  }
};

// Brings the diagonals into line with the field. A field from another run may have values that a
// vertex lacks. One element for each walker, slice and slot.
template <class Scalar>
struct SetFactors {
  FieldView<Scalar> field;

  DQMC_KERNEL void operator()(Index k) const {
    const int slot = static_cast<int>(k % field.slot_count);
    const int l = static_cast<int>(k / field.slot_count % field.ltrot);
    const Index walker = k / field.slot_count / field.ltrot;
    const int vertex = field.slots[slot].vertex;
    int value = 1;
    if (vertex >= 0) {
      const int stored = field.at(walker, l, vertex);
      const int sign = stored > 0 ? 1 : -1;
      value = field.vertices[vertex].values == kMostValues ? stored : sign;
    }
    field.set(walker, l, slot, value);
  }
};

// Changes the sign of one list of vertices on every slice, and gives the logarithm of the change of
// their own weight. One team for each walker; list −1 leaves it alone.
struct FlipWorldLines {
  VertexValues field;
  const int* begin;  // of each list
  const int* vertices;
  const int* list_of;
  double* log_change;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const int list = list_of[walker];
    if (list < 0) return;
    double sum = 0;
    team.each(begin[list + 1] - begin[list], field.ltrot, [&](int member, int l) {
      const int vertex = vertices[begin[list] + member];
      const VertexCode& code = field.vertices[vertex];
      const int value = field.at(walker, l, vertex);
      field.values[field.place_of(walker, l, vertex)] = static_cast<std::int8_t>(-value);
      sum += code.log_weights[state_of(-value)].re - code.log_weights[state_of(value)].re;
    });
    sum = team.sum(sum);
    if (team.leads()) log_change[walker] = sum;
  }
};

// A vertex of two values on a site that no particle leaves. With each occupation of the site its
// values are independent, with odds of e^{2 tilt} for +1.
struct LoneSite {
  static constexpr int kOccupations = 4;

  int vertex;
  double tilts[kOccupations];

  // Of a line whose values have this sum, if each occupation is as likely.
  [[nodiscard]] DQMC_KERNEL double log_chance(int ltrot, double sum) const {
    double logs[kOccupations];
    double largest = -HUGE_VAL;
    for (int k = 0; k < kOccupations; ++k) {
      logs[k] = tilts[k] * sum - ltrot * log(cosh(tilts[k]));
      largest = fmax(largest, logs[k]);
    }
    double total = 0;
    for (const double logarithm : logs) total += exp(logarithm - largest);
    return largest + log(total);
  }
};

// Draws the line of one such site anew, and gives the logarithm of the change of its own weight
// over that of its chance. One team for each walker; site −1 leaves it alone.
struct RedrawWorldLines {
  VertexValues field;
  RandomStream random;
  bool takes_back;
  const LoneSite* sites;
  const int* site_of;
  std::int8_t* old_lines;
  double* log_change;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    if (site_of[walker] < 0) return;
    const LoneSite site = sites[site_of[walker]];
    const double pick = random.uniform(Purpose::kRedrawnLine, walker, 0).second;
    const double mean = tanh(site.tilts[static_cast<int>(pick * LoneSite::kOccupations)]);
    double before = 0;
    double after = 0;
    team.each(field.ltrot, [&](Index l) {
      std::int8_t& value = field.values[field.place_of(walker, static_cast<int>(l), site.vertex)];
      std::int8_t& old = old_lines[walker * field.ltrot + l];
      if (takes_back) {
        value = old;
        return;
      }
      old = value;
      value = 2 * random.uniform(Purpose::kRedrawnLine, walker, l).first < 1 + mean ? 1 : -1;
      before += old > 0 ? 1 : -1;
      after += value;
    });
    before = team.sum(before);
    after = team.sum(after);
    const Complex* weights = field.vertices[site.vertex].log_weights;
    if (team.leads())
      log_change[walker] =
          (after - before) / 2 * (weights[state_of(1)].re - weights[state_of(-1)].re) +
          site.log_chance(field.ltrot, before) - site.log_chance(field.ltrot, after);
  }
};

// One part of the logarithm of the vertices' own weights.
template <class Team>
DQMC_KERNEL double sum_of_log_weights(const Team& team, const VertexValues& field, Index walker,
                                      bool imaginary) {
  double sum = 0;
  team.each(field.ltrot, field.components, [&](int l, int vertex) {
    const Complex log = field.vertices[vertex].log_weights[state_of(field.at(walker, l, vertex))];
    sum += imaginary ? log.im : log.re;
  });
  return team.sum(sum);
}

// One team for each walker, in both of these.
template <class Scalar>
struct VertexPhase {
  VertexValues field;
  Scalar* phases;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const double angle = sum_of_log_weights(team, field, walker, true);
    if (team.leads()) phases[walker] = narrowed<Scalar>(unit_phase(angle));
  }
};

struct VertexAction {
  VertexValues field;
  double* actions;

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* /*scratch*/) const {
    const double sum = sum_of_log_weights(team, field, walker, false);
    if (team.leads()) actions[walker] = -sum;
  }
};

// A vertex's moment is the sign of its sum over τ. It is what single flips may fail to turn.
struct MomentHistory {
  int last;
  int turns;
  int sweeps_up;
};

// Notes each moment after a sweep, or starts afresh. One element for each walker and vertex.
struct FollowMoments {
  int components;
  int ltrot;
  bool afresh;
  const std::int8_t* values;
  MomentHistory* histories;

  DQMC_KERNEL void operator()(Index k) const {
    const std::int8_t* line = values + k / components * ltrot * components + k % components;
    int sum = 0;
    for (Index l = 0; l < ltrot; ++l) sum += line[l * components];
    const int up = sum >= 0 ? 1 : 0;
    const MomentHistory old = histories[k];
    histories[k] = afresh ? MomentHistory{up, 0, 0}
                          : MomentHistory{up, old.turns + (up ^ old.last), old.sweeps_up + up};
  }
};

}  // namespace dqmc
