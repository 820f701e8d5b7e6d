#include "core/stabilize/ring_passes.hpp"

#include <algorithm>
#include <array>
#include <map>
#include <span>
#include <string>
#include <utility>

namespace dqmc {
namespace {

// Passes of one family in a row.
using FamilyRun = std::span<const GatePass>;
constexpr int kNoPartner = -1;

// Takes the run that stands first, if it is of this family or no family is given.
FamilyRun take_run(FamilyRun& singles, FamilyRun family = {}) {
  const auto end = std::ranges::find_if(singles, [&](const GatePass& own) {
    return own.layer >= 0 || own.begin != (family.empty() ? singles : family).front().begin;
  });
  const FamilyRun run(singles.begin(), end);
  singles = {end, singles.end()};
  return run;
}

// Gives every mode a partner in `first`. The two ends of a path are joined where they can be, so
// that no ring holds more than two paths.
void pair_up(std::vector<int>& first, const std::vector<int>& second) {
  int waiting = kNoPartner;
  for (int mode = 0; mode < std::ssize(first); ++mode) {
    if (first[mode] != kNoPartner) continue;
    int end = second[mode];
    while (end != kNoPartner && first[end] != kNoPartner) end = second[first[end]];
    if (end == kNoPartner) end = std::exchange(waiting, waiting == kNoPartner ? mode : kNoPartner);
    if (end != kNoPartner) first[first[mode] = end] = mode;
  }
}

// The modes of each, in order. A path is walked from one of its ends.
std::vector<std::vector<int>> rings_of(std::vector<int> first, const std::vector<int>& second) {
  pair_up(first, second);
  std::vector<std::vector<int>> rings;
  for (const bool takes_paths : {true, false}) {
    for (int start = 0; start < std::ssize(first); ++start) {
      if (first[start] == kNoPartner || (takes_paths && second[start] != kNoPartner)) continue;
      std::vector<int>& ring = rings.emplace_back();
      for (int i = start; i != kNoPartner && first[i] != kNoPartner; i = second[ring.back()]) {
        ring.insert(ring.end(), {i, first[i]});
        first[std::exchange(first[i], kNoPartner)] = kNoPartner;
      }
    }
  }
  return rings;
}

template <class Scalar>
class RingPlanner {
 public:
  RingPlanner(const FixedGates& gates, int modes, bool conjugates)
      : gates_(gates), modes_(modes), conjugates_(conjugates) {}

  void take_pass(FamilyRun& singles) {
    RingPass pass{.layer = -1};
    const auto take_diagonal = [&] {
      if (singles.empty() || singles.front().layer < 0) return false;
      pass.slice = singles.front().slice;
      pass.layer = singles.front().layer;
      pass.inverts_diagonal = singles.front().inverts_diagonal;
      singles = singles.subspan(1);
      return true;
    };
    const bool begins_with_diagonal = take_diagonal();
    const FamilyRun first = take_run(singles);
    const FamilyRun second = take_run(singles);
    const FamilyRun third = take_run(singles, first);
    pass.has_third = !third.empty();
    pass.ends_with_diagonal = !begins_with_diagonal && take_diagonal();
    const std::vector<std::vector<int>> rings = rings_of(partners_in(first), partners_in(second));
    pass.count = static_cast<int>(rings.size());
    std::vector<int> families;
    for (const FamilyRun run : {first, second, third}) {
      families.push_back(static_cast<int>(run.size()));
      for (const GatePass& own : run) families.insert(families.end(), {own.begin, own.before});
    }
    const auto [known, is_new] =
        first_rings_.try_emplace(families, static_cast<int>(rings_.size()));
    if (is_new) add_steps(rings, {first, second, third});
    pass.begin = known->second;
    plan_.passes.push_back(pass);
    plan_.steps_walked += modes_ / 2 + pass.count;
  }

  RingPlan finish() {
    const auto append = [&](const auto& table) {
      const auto bytes = std::as_bytes(std::span(table));
      const std::size_t first = plan_.tables.size();
      plan_.tables.resize(first + ceil_div(std::ssize(bytes), sizeof(RingPlan::Word)));
      std::ranges::copy(bytes,
                        std::as_writable_bytes(std::span(plan_.tables).subspan(first)).begin());
      return static_cast<int>(first * sizeof(RingPlan::Word));
    };
    append(ring_gates_);
    plan_.bytes_before_rings = append(rings_);
    plan_.bytes_before_steps = append(steps_);
    return std::move(plan_);
  }

 private:
  // Of each mode, its row of a 2 × 2 gate.
  using GateRows = std::vector<std::array<Complex, 2>>;

  [[nodiscard]] std::vector<int> partners_in(FamilyRun run) const {
    std::vector<int> partners(modes_, kNoPartner);
    for (int k = 0; !run.empty() && k < run.front().count; ++k) {
      const auto [i, j] = gates_.modes[run.front().begin + k];
      partners[partners[i] = j] = i;
    }
    return partners;
  }

  // In each gate, a mode at an even place of its ring comes first, or with `is_shifted` second.
  [[nodiscard]] GateRows product_of(FamilyRun run, const std::vector<Givens>& gates,
                                    const std::vector<std::vector<int>>& rings,
                                    bool is_shifted) const {
    GateRows rows(modes_);
    for (const std::vector<int>& ring : rings) {
      for (std::size_t k = 0; k < ring.size(); ++k)
        rows[ring[k]].at((k + (is_shifted ? 1 : 0)) % 2) = {1, 0};
    }
    for (const GatePass& family : run) {
      for (int k = family.begin; k < family.begin + family.count; ++k) {
        const auto [i, j] = gates_.modes[k];
        const Complex upper = static_cast<double>(family.before) * gates[k].s;
        const Complex lower = family.rotates ? -conj(upper) : conj(upper);
        for (int n = 0; n < 2; ++n) {
          const Complex at_i = rows[i].at(n);
          rows[i].at(n) = gates[k].c * at_i + upper * rows[j].at(n);
          rows[j].at(n) = gates[k].c * rows[j].at(n) + lower * at_i;
        }
      }
    }
    return rows;
  }

  void set(Scalar (&gate)[2][2], const GateRows& rows, std::array<int, 2> modes) const {
    for (int k = 0; k < 4; ++k) {
      const Complex value = rows[modes.at(k / 2)].at(k % 2);
      // Adding 0 turns −0 into it, so that equal gates have equal bytes.
      gate[k / 2][k % 2] = narrowed<Scalar>((conjugates_ ? conj(value) : value) + Complex{});
    }
  }

  void add_steps(const std::vector<std::vector<int>>& rings, std::array<FamilyRun, 3> runs) {
    std::vector<std::array<GateRows, 3>> products;
    products.reserve(gates_.of_variant.size());
    for (const std::vector<Givens>& gates : gates_.of_variant) {
      products.push_back({product_of(runs[0], gates, rings, false),
                          product_of(runs[1], gates, rings, true),
                          product_of(runs[2], gates, rings, false)});
    }
    std::vector<RingGates<Scalar>> own(products.size());
    for (const std::vector<int>& ring : rings) {
      rings_.push_back({static_cast<int>(steps_.size()), static_cast<int>(ring.size() / 2)});
      for (std::size_t k = 0; k < ring.size(); k += 2) {
        const std::size_t last = (k + ring.size() - 2) % ring.size();
        for (std::size_t variant = 0; variant < own.size(); ++variant) {
          set(own[variant].first, products[variant][0], {ring[k], ring[k + 1]});
          set(own[variant].second, products[variant][1], {ring[last + 1], ring[k]});
          set(own[variant].third, products[variant][2], {ring[last], ring[last + 1]});
        }
        const auto [known, is_new] = numbers_.try_emplace(
            {reinterpret_cast<const char*>(own.data()), own.size() * sizeof(own[0])},
            static_cast<int>(numbers_.size()));
        if (is_new) ring_gates_.insert(ring_gates_.end(), own.begin(), own.end());
        steps_.push_back({static_cast<std::uint16_t>(ring[k]),
                          static_cast<std::uint16_t>(ring[k + 1]), known->second});
      }
    }
  }

  const FixedGates& gates_;
  int modes_;
  bool conjugates_;
  std::map<std::string, int> numbers_;           // of gates, by their bytes
  std::map<std::vector<int>, int> first_rings_;  // by a pass's families
  std::vector<RingGates<Scalar>> ring_gates_;
  std::vector<Ring> rings_;
  std::vector<RingStep> steps_;
  RingPlan plan_{};
};

}  // namespace

template <class Scalar>
RingPlan ring_plan(const std::vector<GatePass>& singles, const FixedGates& gates, int modes,
                   bool conjugates) {
  RingPlanner<Scalar> planner(gates, modes, conjugates);
  for (FamilyRun rest = singles; !rest.empty();) planner.take_pass(rest);
  return planner.finish();
}

template RingPlan ring_plan<double>(const std::vector<GatePass>&, const FixedGates&, int, bool);
template RingPlan ring_plan<Complex>(const std::vector<GatePass>&, const FixedGates&, int, bool);

}  // namespace dqmc
