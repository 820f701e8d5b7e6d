#include "core/stabilize/cluster_passes.hpp"

#include <algorithm>
#include <array>
#include <list>
#include <map>
#include <numeric>
#include <optional>
#include <string>

namespace dqmc {
namespace {

constexpr int kModes = Cluster::kModes;
// As many vectors as a cluster has modes, mode by mode.
using ModeRows = std::vector<std::array<Complex, kModes>>;

void apply_family(const FixedGates& gates, int variant, const GatePass& family, ModeRows& rows) {
  for (int k = family.begin; k < family.begin + family.count; ++k) {
    const auto [i, j] = gates.modes[k];
    const auto [c, s] = gates.of_variant[variant][k];
    const Complex upper = static_cast<double>(family.before) * s;
    const Complex lower = family.rotates ? -conj(upper) : conj(upper);
    for (int n = 0; n < kModes; ++n) {
      const Complex at_i = rows[i][n];
      rows[i][n] = c * at_i + upper * rows[j][n];
      rows[j][n] = c * rows[j][n] + lower * at_i;
    }
  }
}

// Sets of modes that the gates of a pass connect.
class Partition {
 public:
  explicit Partition(int modes) : parents_(modes), sizes_(modes, 1) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  // Unless a set would be too large for a cluster.
  bool join(std::span<const Bond> bonds) {
    Partition joined = *this;
    for (const Bond bond : bonds) {
      const int first = joined.root(bond.i);
      const int second = joined.root(bond.j);
      if (first == second) continue;
      joined.parents_[second] = first;
      if ((joined.sizes_[first] += joined.sizes_[second]) > kModes) return false;
    }
    *this = std::move(joined);
    return true;
  }

  // Small sets share a cluster.
  [[nodiscard]] std::vector<std::vector<int>> clusters(bool with_single_modes) const {
    std::vector<std::vector<int>> sets(parents_.size());
    for (int mode = 0; mode < std::ssize(sets); ++mode) sets[root(mode)].push_back(mode);
    std::ranges::stable_sort(sets, std::greater(), &std::vector<int>::size);
    std::vector<std::vector<int>> clusters;
    for (const std::vector<int>& set : sets) {
      if (set.size() < (with_single_modes ? 1U : 2U)) break;
      if (clusters.empty() || clusters.back().size() + set.size() > kModes) clusters.emplace_back();
      clusters.back().insert(clusters.back().end(), set.begin(), set.end());
    }
    return clusters;
  }

 private:
  [[nodiscard]] int root(int mode) const {
    while (parents_[mode] != mode) mode = parents_[mode];
    return mode;
  }

  std::vector<int> parents_;
  std::vector<int> sizes_;
};

template <class Scalar>
class ClusterPlanner {
 public:
  ClusterPlanner(const FixedGates& gates, int modes, bool conjugates)
      : gates_(gates), modes_(modes), conjugates_(conjugates) {}

  // A family moves forward past those that do not fit, if it commutes with them.
  void take_pass(std::list<GatePass>& singles) {
    Partition partition(modes_);
    std::optional<GatePass> diagonal;
    std::vector<GatePass> before;
    std::vector<GatePass> after;
    for (auto next = singles.begin(); next != singles.end();) {
      if (next->layer >= 0) {
        if (diagonal || next != singles.begin()) break;
        diagonal = *next;
      } else if (std::all_of(singles.begin(), next,
                             [&](const GatePass& skipped) { return commute(skipped, *next); }) &&
                 partition.join(std::span(gates_.modes).subspan(next->begin, next->count))) {
        (diagonal ? after : before).push_back(*next);
      } else {
        ++next;
        continue;
      }
      next = singles.erase(next);
    }
    add_pass(partition.clusters(diagonal.has_value()), before, diagonal, after);
  }

  ClusterPlan<Scalar> plan;

 private:
  [[nodiscard]] int variants() const { return static_cast<int>(gates_.of_variant.size()); }

  // Tested on vectors of unrelated phases, to rounding.
  bool commute(const GatePass& first, const GatePass& second) {
    constexpr double kRounding = 2e-15;
    const auto [known, is_new] = commute_.try_emplace({first.begin, second.begin}, true);
    for (int variant = 0; is_new && variant < variants(); ++variant) {
      ModeRows one(modes_);
      for (Index k = 0; k < Index{kModes} * modes_; ++k)
        one[k / kModes][k % kModes] = unit_phase(static_cast<double>(k * k));
      ModeRows other = one;
      for (const GatePass* family : {&first, &second}) apply_family(gates_, variant, *family, one);
      for (const GatePass* family : {&second, &first})
        apply_family(gates_, variant, *family, other);
      for (Index k = 0; k < Index{kModes} * modes_; ++k) {
        if (abs2(one[k / kModes][k % kModes] - other[k / kModes][k % kModes]) > abs2(kRounding))
          known->second = false;
      }
    }
    return known->second;
  }

  // The number of each cluster's matrices.
  std::vector<int> multiply_out(const std::vector<std::vector<int>>& clusters,
                                const std::vector<GatePass>& families) {
    std::vector products(variants(), ModeRows(modes_));
    for (int variant = 0; variant < variants(); ++variant) {
      for (const std::vector<int>& modes : clusters) {
        for (std::size_t k = 0; k < modes.size(); ++k) products[variant][modes[k]][k] = {1, 0};
      }
      for (const GatePass& family : families)
        apply_family(gates_, variant, family, products[variant]);
    }
    std::vector<int> numbers;
    std::vector<ClusterMatrix<Scalar>> own(variants());
    for (const std::vector<int>& modes : clusters) {
      for (int k = 0; k < variants() * kModes * kModes; ++k) {
        const int row = k / kModes % kModes;
        const Complex value =
            products[k / kModes / kModes][modes[row < std::ssize(modes) ? row : 0]][k % kModes];
        own[k / kModes / kModes].rows[row][k % kModes] =
            narrowed<Scalar>(conjugates_ ? conj(value) : value);
      }
      const auto [known, is_new] = numbers_.try_emplace(
          {reinterpret_cast<const char*>(own.data()), own.size() * sizeof(own[0])},
          static_cast<int>(numbers_.size()));
      if (is_new) plan.matrices.insert(plan.matrices.end(), own.begin(), own.end());
      numbers.push_back(known->second);
    }
    return numbers;
  }

  void add_pass(const std::vector<std::vector<int>>& clusters, const std::vector<GatePass>& before,
                const std::optional<GatePass>& diagonal, const std::vector<GatePass>& after) {
    const GatePass middle = diagonal.value_or(GatePass{.layer = -1});
    plan.passes.push_back({static_cast<int>(plan.clusters.size()),
                           static_cast<int>(clusters.size()), middle.slice, middle.layer,
                           !before.empty(), !after.empty(), middle.inverts_diagonal});
    const std::vector<int> firsts = multiply_out(clusters, before);
    const std::vector<int> lasts = multiply_out(clusters, after);
    for (std::size_t k = 0; k < clusters.size(); ++k) {
      Cluster cluster{{}, firsts[k], lasts[k]};
      std::ranges::fill(cluster.modes, clusters[k].front());
      std::ranges::copy(clusters[k], std::begin(cluster.modes));
      plan.clusters.push_back(cluster);
    }
  }

  const FixedGates& gates_;
  int modes_;
  bool conjugates_;
  std::map<std::pair<int, int>, bool> commute_;
  std::map<std::string, int> numbers_;  // of matrices, by their bytes
};

}  // namespace

template <class Scalar>
ClusterPlan<Scalar> cluster_plan(const std::vector<GatePass>& singles, const FixedGates& gates,
                                 int modes, bool conjugates) {
  ClusterPlanner<Scalar> planner(gates, modes, conjugates);
  for (std::list rest(singles.begin(), singles.end()); !rest.empty();) planner.take_pass(rest);
  return std::move(planner.plan);
}

template ClusterPlan<double> cluster_plan(const std::vector<GatePass>&, const FixedGates&, int,
                                          bool);
template ClusterPlan<Complex> cluster_plan(const std::vector<GatePass>&, const FixedGates&, int,
                                           bool);

}  // namespace dqmc
