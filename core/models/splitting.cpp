#include "core/models/splitting.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <map>
#include <set>

#include "core/base/random.hpp"

namespace dqmc {
namespace {

using FockVector = std::vector<Complex>;

std::set<int> sites_of(const OneBody& op, int sites) {
  std::set<int> own;
  for (const Element& element : op) own.insert(element.row % sites);
  return own;
}

// A layer has squares of one kind: discrete fields, or those of oscillators, of spins, or of the
// long-range interaction.
constexpr int kKindsOfSquares = 4;
int kind_of(const Square& square) {
  if (square.oscillator < 0) return 0;
  return square.source == Square::kOfLongRange ? 3 : square.spins.empty() ? 1 : 2;
}

// The many-body states of a few sites.
class SmallFockSpace {
 public:
  static constexpr int kMostModes = 12;

  SmallFockSpace(const std::set<int>& own_sites, int sites, int flavors, int tracked)
      : own_sites_(own_sites.begin(), own_sites.end()),
        sites_(sites),
        flavors_(flavors),
        tracked_(tracked) {}

  [[nodiscard]] bool commute(const Square& a, const Square& b) const {
    FockVector start(std::size_t{1} << own_sites_.size() * flavors_);
    for (Index k = 0; k < std::ssize(start); ++k)
      start[k].re = RandomStream{1, 0}.uniform(Purpose::kSymmetryTest, 0, k).first - 0.5;
    const FockVector first = term(a, term(b, start));
    const FockVector second = term(b, term(a, start));
    double difference = 0;
    double size = 0;
    for (std::size_t k = 0; k < start.size(); ++k) {
      difference += abs2(first[k] - second[k]);
      size += abs2(first[k]) + abs2(start[k]);
    }
    return difference <= 1e-24 * size;
  }

 private:
  [[nodiscard]] FockVector term(const Square& square, const FockVector& in) const {
    return square.oscillator >= 0 ? once(square, in) : once(square, once(square, in));
  }

  // (O − shift) in
  [[nodiscard]] FockVector once(const Square& square, const FockVector& in) const {
    FockVector out(in.size());
    std::ranges::transform(in, out.begin(), [&](Complex value) { return -square.shift * value; });
    for (const auto [row, column, value] : replicated(square.op, sites_, flavors_ / tracked_)) {
      const unsigned created = bit_of(row);
      const unsigned destroyed = bit_of(column);
      for (unsigned state = 0; state < in.size(); ++state) {
        const unsigned between = state ^ destroyed;
        if ((state & destroyed) == 0 || (between & created) != 0) continue;
        const int passed =
            std::popcount(between & (destroyed - 1)) + std::popcount(between & (created - 1));
        out[between | created] += (passed % 2 == 0 ? 1.0 : -1.0) * (value * in[state]);
      }
    }
    return out;
  }

  [[nodiscard]] unsigned bit_of(int mode) const {
    return 1U << ((std::ranges::find(own_sites_, mode % sites_) - own_sites_.begin()) * flavors_ +
                  mode / sites_);
  }

  std::vector<int> own_sites_;
  int sites_;
  int flavors_;
  int tracked_;
};

class Splitter {
 public:
  Splitter(const Squares& squares, int sites, int flavors)
      : squares_(squares), sites_(sites), flavors_(flavors) {
    for (const bool diagonal : {true, false}) {
      for (int kind = 0; kind < kKindsOfSquares; ++kind) {
        const std::size_t first = layers_.size();
        for (int k = 0; k < std::ssize(squares.list); ++k) {
          const Square& square = squares.list[k];
          if (is_diagonal(square.op) == diagonal && kind_of(square) == kind)
            place(k, first, diagonal);
        }
      }
    }
  }

  [[nodiscard]] std::vector<SplitLayer> sequence() const {
    std::vector<Group> groups = commuting_groups();
    std::ranges::stable_sort(groups, {}, [](const Group& group) {
      std::size_t cost = 0;
      for (const Layer* layer : group) cost += layer->square_at.size();
      return cost;
    });
    std::vector<SplitLayer> layers;
    for (const Group& group : groups) {
      for (const Layer* layer : group)
        layers.push_back({layer->squares, &group == &groups.back() ? 1 : 0.5});
    }
    for (std::size_t k = layers.size() - groups.back().size(); k-- > 0;)
      layers.push_back(SplitLayer(layers[k]));
    return layers;
  }

 private:
  struct Layer {
    bool is_diagonal;
    std::vector<int> squares;
    std::map<int, int> square_at;  // each site that it has
    std::set<int> spins;
  };
  using Group = std::vector<const Layer*>;

  // In the first layer from this one on that has its sites and its spins free.
  void place(int square, std::size_t first, bool diagonal) {
    const std::set<int> own = sites_of(squares_.list[square].op, sites_);
    const auto is_taken = [&](int site) { return layers_[first].square_at.contains(site); };
    const std::vector<int>& spins = squares_.list[square].spins;
    const auto has_spin = [&](int spin) { return layers_[first].spins.contains(spin); };
    while (first < layers_.size() &&
           (std::ranges::any_of(own, is_taken) || std::ranges::any_of(spins, has_spin)))
      ++first;
    if (first == layers_.size()) layers_.push_back({diagonal});
    layers_[first].squares.push_back(square);
    layers_[first].spins.insert(spins.begin(), spins.end());
    for (const int site : own) layers_[first].square_at[site] = square;
  }

  // Squares may commute where their operators do not: those of the t-V model and the Kondo lattice
  // do.
  [[nodiscard]] bool commute(const Layer& a, const Layer& b) const {
    // A spin's transverse field acts between the two.
    if (std::ranges::any_of(a.spins, [&](int spin) { return b.spins.contains(spin); }))
      return false;
    if (a.is_diagonal && b.is_diagonal) return true;
    return std::ranges::all_of(a.square_at, [&](const auto& entry) {
      const auto other = b.square_at.find(entry.first);
      if (other == b.square_at.end()) return true;
      const Square& first = squares_.list[entry.second];
      const Square& second = squares_.list[other->second];
      std::set<int> both = sites_of(first.op, sites_);
      both.merge(sites_of(second.op, sites_));
      return std::ssize(both) * flavors_ <= SmallFockSpace::kMostModes &&
             SmallFockSpace(both, sites_, flavors_, squares_.tracked).commute(first, second);
    });
  }

  [[nodiscard]] std::vector<Group> commuting_groups() const {
    std::vector<Group> groups;
    for (const Layer& layer : layers_) {
      const auto group = std::ranges::find_if(groups, [&](const Group& others) {
        return std::ranges::all_of(others,
                                   [&](const Layer* other) { return commute(layer, *other); });
      });
      (group != groups.end() ? *group : groups.emplace_back()).push_back(&layer);
    }
    return groups;
  }

  const Squares& squares_;
  int sites_;
  int flavors_;
  std::vector<Layer> layers_;
};

}  // namespace

bool is_diagonal(const OneBody& op) {
  return std::ranges::all_of(op, [](const Element& own) { return own.row == own.column; });
}

std::vector<SplitLayer> split_slice(const Squares& squares, int sites, int flavors) {
  return Splitter(squares, sites, flavors).sequence();
}

}  // namespace dqmc
