#include "core/measure/point_average.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dqmc {
namespace {

constexpr double kRelativeRounding = 1e-10;

// Each ladder as whether it creates, its flavour and its site.
using PlacedLadders = std::vector<std::array<int, 3>>;
using Monomials = std::map<PlacedLadders, Complex>;

// Neighbours of one kind are put in order, so that equal operators have equal monomials.
void add_monomial(PlacedLadders ladders, Complex value, Monomials& sum) {
  for (std::size_t next = 1; next < ladders.size(); ++next) {
    for (std::size_t k = next;
         k > 0 && ladders[k][0] == ladders[k - 1][0] && ladders[k] < ladders[k - 1]; --k) {
      std::swap(ladders[k], ladders[k - 1]);
      value = -value;
    }
  }
  sum[std::move(ladders)] += value;
}

// Empty for an operator that holds a field.
Monomials monomials_at(const Operator& op, int anchor) {
  Monomials sum;
  for (const Term& term : op.terms) {
    Complex coefficient = term.coefficient;
    for (const Multiplier& factor : term.multipliers) {
      if (factor.is_link) return {};
      const Complex amplitude = factor.stencil->tap(0, anchor).amplitude;
      coefficient = (factor.conjugated ? conj(amplitude) : amplitude) * coefficient;
    }
    int choices = 1;
    for (const Ladder& ladder : term.ladders) choices *= ladder.stencil->width;
    for (int choice = 0; choice < choices; ++choice) {
      PlacedLadders ladders;
      ladders.reserve(term.ladders.size());
      Complex value = coefficient;
      for (int rest = choice; const Ladder& ladder : term.ladders) {
        const auto [site, amplitude] = ladder.stencil->tap(rest % ladder.stencil->width, anchor);
        rest /= ladder.stencil->width;
        ladders.push_back({ladder.creates ? 1 : 0, ladder.flavor, site});
        value = (ladder.creates ? conj(amplitude) : amplitude) * value;
      }
      add_monomial(std::move(ladders), value, sum);
    }
  }
  std::erase_if(sum, [](const auto& term) { return abs2(term.second) == 0; });
  return sum;
}

Monomials moved(const Monomials& monomials, const std::function<int(int)>& site_after) {
  Monomials sum;
  for (const auto& [ladders, value] : monomials) {
    PlacedLadders there = ladders;
    for (auto& ladder : there) ladder[2] = site_after(ladder[2]);
    add_monomial(std::move(there), value, sum);
  }
  return sum;
}

// Each operator is compared with each other one, under every operation.
class KnownMonomials {
 public:
  const Monomials& at(const Operator& op, int anchor) {
    const auto [place, is_new] = known_.try_emplace({&op, anchor});
    if (is_new) place->second = monomials_at(op, anchor);
    return place->second;
  }

 private:
  std::map<std::pair<const Operator*, int>, Monomials> known_;
};

// The phase by which the first is a multiple of the second.
std::optional<Complex> phase_between(const Monomials& first, const Monomials& second) {
  if (first.size() != second.size()) return std::nullopt;
  const Complex phase = first.begin()->second * reciprocal(second.begin()->second);
  const auto agree = [&](const auto& a, const auto& b) {
    return a.first == b.first &&
           magnitude(a.second - phase * b.second) <= kRelativeRounding * magnitude(a.second);
  };
  if (std::abs(abs2(phase) - 1) > kRelativeRounding || !std::ranges::equal(first, second, agree))
    return std::nullopt;
  return phase;
}

// Whether each cell has the operator of the first, moved there.
bool repeats_in_cells(const Operator& op, const Crystal& crystal) {
  const Grid grid = crystal.grid;
  const int kinds = op.anchors / grid.cells();
  const int orbitals = crystal.orbitals();
  KnownMonomials first;
  for (int anchor = kinds; anchor < op.anchors; ++anchor) {
    const Monomials own = monomials_at(op, anchor);
    const Monomials image = moved(first.at(op, anchor % kinds), [&](int site) {
      return grid.shift(site / orbitals, anchor / kinds) * orbitals + site % orbitals;
    });
    if (own.empty() || magnitude(phase_between(own, image).value_or(Complex{}) - Complex{1, 0}) >
                           kRelativeRounding)
      return false;
  }
  return true;
}

// The channels that write some of the observables, and whose operators repeat.
std::vector<const Channel*> repeating_channels(const Catalogue& catalogue,
                                               const ObservableSet& observables) {
  const Crystal& crystal = *catalogue.crystal();
  std::map<const Operator*, bool> known{{nullptr, true}};
  const auto repeats = [&](const SharedOperator& op) {
    const auto [place, is_new] = known.try_emplace(op.get());
    if (is_new)
      place->second = op->anchors % crystal.grid.cells() == 0 && repeats_in_cells(*op, crystal);
    return place->second;
  };
  std::vector<const Channel*> channels;
  for (const Channel& own : catalogue.channels()) {
    const auto is_wanted = [&](const std::string& name) {
      return observables.find(name) != nullptr;
    };
    // Only a sum of one anchor to a cell can be another's.
    const bool has_sums =
        own.anchors() == crystal.grid.cells() &&
        std::ranges::any_of(std::array{own.uniform, own.staggered, own.local}, is_wanted);
    if ((has_sums || is_wanted(own.correlator) || is_wanted(own.each)) && repeats(own.later) &&
        repeats(own.earlier))
      channels.push_back(&own);
  }
  return channels;
}

// Sets of places whose values are equal but for their signs.
class Orbits {
 public:
  explicit Orbits(Index length) : parents_(length), signs_(length, 1), vanishes_(length) {
    std::iota(parents_.begin(), parents_.end(), 0);
  }

  void join(Index first, Index second, int sign) {
    const auto [one, of_one] = root(first);
    const auto [other, of_other] = root(second);
    vanishes_[std::min(one, other)] =
        vanishes_[one] || vanishes_[other] || (one == other && of_one * of_other != sign);
    if (one == other) return;
    parents_[std::max(one, other)] = std::min(one, other);
    signs_[std::max(one, other)] = of_one * of_other * sign;
  }
  // With the sign between the two.
  [[nodiscard]] std::pair<Index, int> root(Index place) const {
    int sign = 1;
    for (; parents_[place] != place; place = parents_[place]) sign *= signs_[place];
    return {place, sign};
  }
  [[nodiscard]] bool vanishes(Index root) const { return vanishes_[root]; }

 private:
  std::vector<Index> parents_;
  std::vector<int> signs_;
  std::vector<bool> vanishes_;
};

// What one operation says of the values of a row.
class Relations {
 public:
  Relations(const Catalogue& catalogue, const ObservableSet& observables,
            const PointOperation& operation, KnownMonomials& monomials, Orbits& orbits)
      : catalogue_(catalogue),
        observables_(observables),
        operation_(operation),
        monomials_(monomials),
        orbits_(orbits),
        grid_(catalogue.crystal()->grid) {}

  void relate(const Channel& from, const Channel& to) {
    if (from.displaced != to.displaced || !from.earlier != !to.earlier) return;
    const Images& later = images(from.later, to.later);
    if (later.empty()) return;
    if (!from.earlier) return relate_means(from, to, later);
    const Images& earlier = images(from.earlier, to.earlier);
    if (earlier.empty() || from.span != grid_ || to.span != grid_) return;
    for (const char* part : {"", "_imag"})
      relate_correlators(from.correlator + part, to.correlator + part, later, earlier);
    if (later.size() > 1 || from.scale != to.scale) return;
    const Complex phase = conj(later[0].phase) * earlier[0].phase;
    link(from.uniform, to.uniform, phase, std::identity());
    if (from.staggered.empty()) return;
    const std::vector<int> signs = catalogue_.lattice().staggered_signs();
    link(from.staggered, to.staggered, 1.0 * signs[later[0].cell] * signs[earlier[0].cell] * phase,
         std::identity());
  }

 private:
  // Of one kind of anchor in the first cell.
  struct Image {
    int kind;
    int cell;
    Complex phase;
  };
  // Empty unless every kind has one.
  using Images = std::vector<Image>;

  [[nodiscard]] int kinds_of(const Operator& op) const { return op.anchors / grid_.cells(); }

  // The first ladder of the target must lie on one of the image's sites.
  [[nodiscard]] std::optional<Image> find(const Monomials& image, const Operator& target) const {
    const int orbitals = catalogue_.crystal()->orbitals();
    std::set<int> sites;
    for (const auto& [ladders, value] : image) {
      for (const auto& ladder : ladders) sites.insert(ladder[2]);
    }
    for (int kind = 0; kind < kinds_of(target); ++kind) {
      const Monomials& first = monomials_.at(target, kind);
      if (first.size() != image.size() || first.rbegin()->first.empty()) continue;
      const Offset start = grid_.coordinates(first.rbegin()->first[0][2] / orbitals);
      for (const int site : sites) {
        const int cell = grid_.shift(site / orbitals, cell_at({-start[0], -start[1], -start[2]}));
        if (const auto phase =
                phase_between(image, monomials_.at(target, cell * kinds_of(target) + kind)))
          return Image{kind, cell, *phase};
      }
    }
    return std::nullopt;
  }
  [[nodiscard]] int cell_at(Offset offset) const { return operation_.cell_after(grid_, 0, offset); }

  const Images& images(const SharedOperator& from, const SharedOperator& to) {
    const auto [known, is_new] = images_.try_emplace({from.get(), to.get()});
    Images& all = known->second;
    if (!is_new || from->anchors != to->anchors) return all;
    for (int kind = 0; kind < kinds_of(*from); ++kind) {
      const auto [turned, is_first] = turned_.try_emplace({from.get(), kind});
      if (is_first)
        turned->second = moved(monomials_.at(*from, kind),
                               [&](int site) { return operation_.site_after(grid_, site); });
      const std::optional<Image> image =
          turned->second.empty() ? std::nullopt : find(turned->second, *to);
      if (!image) return all = {};
      all.push_back(*image);
    }
    return all;
  }

  // value[k] = phase · value[place_of(k)], for `count` elements from `first`, at each time. Only
  // real parts are related, so the phase must be a sign.
  void link(const std::string& from, const std::string& to, Complex phase,
            const std::function<Index(Index)>& place_of, Index first = 0, Index count = 1,
            Index length = 1) {
    const Observable* one = observables_.find(from);
    const Observable* other = observables_.find(to);
    if (one == nullptr || other == nullptr || std::abs(phase.im) > kRelativeRounding) return;
    for (Index k = first; k < first + count; ++k) {
      const Index place = place_of(k);
      for (Index time = 0; time < one->size(); time += length)
        orbits_.join(one->offset + time + k, other->offset + time + place, phase.re > 0 ? 1 : -1);
    }
  }

  void relate_means(const Channel& from, const Channel& to, const Images& images) {
    const Index kinds = std::ssize(images);
    for (Index kind = 0; kind < kinds; ++kind) {
      const Image& image = images[kind];
      for (int cell = 0; cell < grid_.cells() && !from.each.empty(); ++cell) {
        const Index place = operation_.cell_after(grid_, cell, grid_.coordinates(image.cell));
        link(
            from.each, to.each, image.phase, [&](Index) { return place * kinds + image.kind; },
            cell * kinds + kind, 1, from.anchors());
      }
    }
    const auto is_whole = [&](const Channel& part) {
      return std::ranges::count(catalogue_.channels(), part.local, &Channel::local) == 1;
    };
    if (kinds == 1 && from.scale == to.scale && is_whole(from) && is_whole(to))
      link(from.local, to.local, images[0].phase, std::identity());
  }

  void relate_correlators(const std::string& from, const std::string& to, const Images& later,
                          const Images& earlier) {
    const Index cells = grid_.cells();
    const Index kinds = std::ssize(later);
    for (Index pair = 0; pair < kinds * kinds; ++pair) {
      const Image& a = later[pair / kinds];
      const Image& b = earlier[pair % kinds];
      Offset shift = grid_.coordinates(a.cell);
      std::ranges::transform(shift, grid_.coordinates(b.cell), shift.begin(), std::minus());
      const auto place_of = [&](Index k) {
        return (a.kind * kinds + b.kind) * cells +
               operation_.cell_after(grid_, static_cast<int>(k % cells), shift);
      };
      link(from, to, conj(a.phase) * b.phase, place_of, pair * cells, cells, kinds * kinds * cells);
    }
  }

  const Catalogue& catalogue_;
  const ObservableSet& observables_;
  const PointOperation& operation_;
  KnownMonomials& monomials_;
  Orbits& orbits_;
  Grid grid_;
  std::map<std::pair<const Operator*, const Operator*>, Images> images_;
  std::map<std::pair<const Operator*, int>, Monomials> turned_;  // of each kind
};

}  // namespace

PointAverage::PointAverage(const Catalogue& catalogue, const ObservableSet& observables,
                           const std::vector<PointOperation>& operations)
    : length_(observables.measured_length()) {
  if (operations.empty()) return;
  Orbits orbits(length_);
  KnownMonomials monomials;
  const std::vector<const Channel*> channels = repeating_channels(catalogue, observables);
  for (const PointOperation& operation : operations) {
    Relations relations(catalogue, observables, operation, monomials, orbits);
    for (const Channel* from : channels) {
      for (const Channel* to : channels) relations.relate(*from, *to);
    }
  }
  std::vector<std::pair<Index, Member>> by_root;
  for (Index place = 0; place < length_; ++place) {
    const auto [root, sign] = orbits.root(place);
    by_root.push_back({root, {place, orbits.vanishes(root) ? 0.0 : sign}});
  }
  std::ranges::stable_sort(by_root, {}, [](const auto& entry) { return entry.first; });
  for (Index first = 0, end = 0; first < length_; first = end) {
    while (end < length_ && by_root[end].first == by_root[first].first) ++end;
    if (end == first + 1 && by_root[first].second.sign != 0) continue;
    for (Index k = first; k < end; ++k) members_.push_back(by_root[k].second);
    ends_.push_back(std::ssize(members_));
  }
}

PointAverage PointAverage::part(const std::vector<Index>& places) const {
  PointAverage some = *this;
  some.length_ = std::ssize(places);
  some.members_.clear();
  some.ends_.clear();
  for (Index first = 0; const Index end : ends_) {
    for (; first < end; ++first) {
      const auto found = std::ranges::find(places, members_[first].place);
      if (found != places.end())
        some.members_.push_back({found - places.begin(), members_[first].sign});
    }
    if (std::ssize(some.members_) > (some.ends_.empty() ? 0 : some.ends_.back()))
      some.ends_.push_back(std::ssize(some.members_));
  }
  return some;
}

void PointAverage::apply(std::span<double> rows) const {
  for (Index row = 0; row < std::ssize(rows); row += length_) {
    for (Index first = 0; const Index end : ends_) {
      const auto orbit = std::span(members_).subspan(first, end - first);
      double sum = 0;
      for (const auto [place, sign] : orbit) sum += sign * rows[row + place];
      const double mean = sum / static_cast<double>(orbit.size());
      for (const auto [place, sign] : orbit) rows[row + place] = sign * mean;
      first = end;
    }
  }
}

}  // namespace dqmc
