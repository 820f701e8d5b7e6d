#include "core/measure/wick.hpp"

#include <algorithm>
#include <array>
#include <numeric>
#include <utility>

namespace dqmc {
namespace {

// Relative to the size of what was added up.
constexpr double kRounding = 1e-14;

bool is_close(Complex a, Complex b) { return magnitude(a - b) <= kRounding * magnitude(a); }
bool has_no_imaginary_part(Complex value) { return is_close(value, {value.re, 0}); }

}  // namespace

bool operator<(const TapTable& a, const TapTable& b) {
  if (const auto order =
          std::tie(a.width, a.anchors, a.sites) <=> std::tie(b.width, b.anchors, b.sites);
      order != 0)
    return order < 0;
  const auto parts = [](Complex value) { return std::pair(value.re, value.im); };
  return std::ranges::lexicographical_compare(a.amplitudes, b.amplitudes, {}, parts, parts);
}

// Sums all pairings of the ladders of each two terms.
class Wick::Expansion {
 public:
  // The lines across, and the monomials of the earlier and of the later anchor.
  using Key = std::tuple<std::vector<Line>, Monomial, Monomial>;
  struct Sum {
    Complex value{};
    double size = 0;
  };

  Expansion(Wick& wick, int anchors, bool is_factor)
      : wick_(wick), anchors_(anchors), is_factor_(is_factor) {}

  void add(const Term& later, const Term& earlier) {
    const Operator both = Operator{anchors_, {later}} * Operator{anchors_, {earlier}};
    term_ = both.terms.front();
    later_ladders_ = later.ladders.size();
    later_multipliers_ = later.multipliers.size();
    std::vector<std::size_t> unpaired(term_.ladders.size());
    std::iota(unpaired.begin(), unpaired.end(), 0);
    pair_up(unpaired, 1);
  }

  [[nodiscard]] const std::map<Key, Sum>& sums() const { return sums_; }

 private:
  using Pair = std::pair<std::size_t, std::size_t>;

  [[nodiscard]] bool may_join(const Ladder& a, const Ladder& b) const {
    return a.creates != b.creates &&
           (a.flavor == b.flavor || a.flavor < 0 || b.flavor < 0 || wick_.sectors_.front().mixes);
  }

  void pair_up(const std::vector<std::size_t>& unpaired, double sign) {
    if (unpaired.empty()) return join_flavors(sign);
    for (std::size_t k = 1; k < unpaired.size(); ++k) {
      if (!may_join(term_.ladders[unpaired[0]], term_.ladders[unpaired[k]])) continue;
      std::vector<std::size_t> rest(unpaired.begin() + 1, unpaired.end());
      rest.erase(rest.begin() + static_cast<Index>(k) - 1);
      pairs_.emplace_back(unpaired[0], unpaired[k]);
      pair_up(rest, k % 2 == 1 ? sign : -sign);
      pairs_.pop_back();
    }
  }

  // Unless flavours mix, a line keeps its own, so its two labels become one.
  void join_flavors(double sign) {
    std::vector<int> flavors(term_.ladders.size());
    std::ranges::transform(term_.ladders, flavors.begin(), &Ladder::flavor);
    for (const auto& [left, right] : pairs_) {
      if (wick_.sectors_.front().mixes) break;
      const int low = std::min(flavors[left], flavors[right]);
      const int high = std::max(flavors[left], flavors[right]);
      if (low != high && low >= 0) return;
      std::ranges::replace(flavors, low, high);
    }
    sum_labels(flavors, sign);
  }

  // One flavour stands for all the copies of its sector's matrix.
  void sum_labels(const std::vector<int>& flavors, double factor) {
    const auto label = std::ranges::find_if(flavors, [](int flavor) { return flavor < 0; });
    if (label == flavors.end()) return add_product(flavors, factor);
    int first = 0;
    for (const Sector& sector : wick_.sectors_) {
      for (int flavor = 0; flavor < sector.flavors; flavor += sector.copies()) {
        std::vector<int> chosen = flavors;
        std::ranges::replace(chosen, *label, first + flavor);
        sum_labels(chosen, factor * sector.copies());
      }
      first += sector.flavors;
    }
  }

  [[nodiscard]] const Sector& sector_of(int flavor) const {
    auto sector = wick_.sectors_.begin();
    for (; flavor >= sector->flavors; ++sector) flavor -= sector->flavors;
    return *sector;
  }

  void add_product(const std::vector<int>& flavors, double factor) {
    if (!is_factor_ && wick_.changes_kept_spin(term_.ladders, flavors)) return;
    Complex coefficient = factor * term_.coefficient;
    // Of the earlier anchor, and of the later.
    std::array<Monomial, 2> monomials;
    std::array<std::vector<int>, 2> weights;
    const auto table_of = [&](const Stencil& stencil, bool conjugated, bool with_signs,
                              bool is_later, int offset = 0) {
      const Factored& own = wick_.factored(stencil, anchors_, conjugated, with_signs, offset);
      coefficient = coefficient * own.scale;
      if (own.weight != kUnity) weights.at(is_later).push_back(own.weight);
      return own.table;
    };
    std::vector<Line> across;
    for (const auto& [left, right] : pairs_) {
      const Sector& sector = sector_of(flavors[left]);
      const bool swapped = sector.swaps_holes();
      const auto leg = [&](std::size_t k) {
        return table_of(term_.ladders[k].stencil, term_.ladders[k].creates, swapped,
                        k < later_ladders_, sector.mixes ? flavors[k] * wick_.sites_ : 0);
      };
      const Line line{term_.ladders[left].creates != swapped, sector.matrix,
                      sector.is_conjugated() && !wick_.is_real_, leg(left), leg(right)};
      const bool is_later = left < later_ladders_;
      (is_later == (right < later_ladders_) ? monomials.at(is_later).lines : across)
          .push_back(line);
    }
    for (std::size_t k = 0; k < term_.multipliers.size(); ++k) {
      const auto& [stencil, is_link, conjugated] = term_.multipliers[k];
      const int table = table_of(stencil, conjugated, false, k < later_multipliers_);
      if (is_link) monomials.at(k < later_multipliers_).links.push_back({table, conjugated});
    }
    for (int side = 0; side < 2; ++side) {
      const Factored& product = wick_.product_of(anchors_, std::move(weights.at(side)));
      coefficient = coefficient * product.scale;
      monomials.at(side).weight = product.weight;
      std::ranges::sort(monomials.at(side).lines);
    }
    std::ranges::sort(across);
    Sum& sum = sums_[{std::move(across), std::move(monomials[0]), std::move(monomials[1])}];
    sum = {sum.value + coefficient, sum.size + magnitude(coefficient)};
  }

  Wick& wick_;
  int anchors_;
  bool is_factor_;
  Term term_;  // the later one times the earlier
  std::size_t later_ladders_ = 0;
  std::size_t later_multipliers_ = 0;
  std::vector<Pair> pairs_;
  std::map<Key, Sum> sums_;
};

int Wick::number_of(TapTable table) {
  const auto [entry, is_new] = table_numbers_.emplace(std::move(table), tables_.size());
  if (is_new) tables_.push_back(&entry->first);
  return entry->second;
}

// With its first value that is not 0 taken out, so that multiples of each other are one table.
Wick::Factored Wick::weight_of(int anchors, std::vector<Complex> values) {
  const auto first = std::ranges::find_if(values, [](Complex value) { return abs2(value) > 0; });
  if (first == values.end()) return {{}, kUnity};
  const Complex scale = *first;
  if (std::ranges::all_of(values, [&](Complex value) { return is_close(scale, value); }))
    return {scale, kUnity};
  for (Complex& value : values) value = value * reciprocal(scale);
  return {scale, number_of({1, anchors, {}, std::move(values)})};
}

const Wick::Factored& Wick::factored(const Stencil& stencil, int anchors, bool conjugated,
                                     bool with_signs, int offset) {
  const auto [entry, is_new] = stencils_.try_emplace(
      {stencil, anchors, conjugated, with_signs, offset}, Factored{{1, 0}, kUnity});
  if (!is_new) return entry->second;
  TapTable table{stencil->width, anchors};
  bool is_own_site = table.width == 1;
  for (int k = 0; k < table.width; ++k) {
    for (int anchor = 0; anchor < anchors; ++anchor) {
      const auto [site, amplitude] = stencil->tap(k, anchor);
      table.sites.push_back(offset + site);
      table.amplitudes.push_back((with_signs ? mirror_signs_[site] : 1) *
                                 (conjugated ? conj(amplitude) : amplitude));
      is_own_site = is_own_site && offset + site == anchor;
    }
  }
  if (table.width == 1) entry->second = weight_of(anchors, std::exchange(table.amplitudes, {}));
  if (is_own_site) table.sites.clear();
  entry->second.table = number_of(std::move(table));
  return entry->second;
}

const Wick::Factored& Wick::product_of(int anchors, std::vector<int> weights) {
  std::ranges::sort(weights);
  const auto [entry, is_new] = products_.try_emplace(weights);
  if (!is_new) return entry->second;
  std::vector<Complex> values(anchors, {1, 0});
  for (const int weight : weights)
    std::ranges::transform(values, table(weight).amplitudes, values.begin(), std::multiplies());
  return entry->second = weight_of(anchors, std::move(values));
}

std::pair<Complex, int> Wick::profile_of(int anchors, const std::map<Monomial, Complex>& terms) {
  const Complex scale = terms.begin()->second;
  if (terms.size() == 1 && terms.begin()->first == Monomial{}) return {scale, kUnity};
  Polynomial own{anchors};
  for (const auto& [monomial, coefficient] : terms) {
    own.monomials.push_back(monomial);
    own.coefficients.push_back(coefficient * reciprocal(scale));
  }
  for (auto [known, end] = profile_numbers_.equal_range(own.monomials); known != end; ++known) {
    if (std::ranges::equal(profile(known->second).coefficients, own.coefficients, is_close))
      return {scale, known->second};
  }
  profile_numbers_.emplace(own.monomials, profiles_.size());
  profiles_.push_back(std::move(own));
  return {scale, profiles_.size() - 1};
}

// Equal times and τ have the same one.
Contraction Wick::contract(const Channel& channel) {
  const auto [place, is_new] = known_.try_emplace({channel.later, channel.earlier});
  if (!is_new) return place->second;
  return place->second = channel.earlier
                             ? contract(adjoint(*channel.later), *channel.earlier)
                             : contract(*channel.later, Operator{channel.anchors()} + 1);
}

// Later monomials are collected first, and then the earlier ones with the same later sum, which
// brings the disconnected part back to one product.
Contraction Wick::contract(const Operator& later, const Operator& earlier, bool is_factor) {
  Expansion expansion(*this, later.anchors, is_factor);
  for (const Term& first : later.terms) {
    for (const Term& second : earlier.terms) expansion.add(first, second);
  }
  using Sums = std::map<Monomial, Complex>;
  std::map<std::pair<std::vector<Line>, Monomial>, Sums> by_earlier;
  for (const auto& [key, sum] : expansion.sums()) {
    const auto& [across, earlier_part, later_part] = key;
    if (magnitude(sum.value) > kRounding * sum.size)
      by_earlier[{across, earlier_part}][later_part] = sum.value;
  }
  std::map<std::pair<std::vector<Line>, int>, Sums> by_later;
  for (const auto& [key, sums] : by_earlier) {
    const auto [scale, number] = profile_of(later.anchors, sums);
    by_later[{key.first, number}][key.second] = scale;
  }
  Contraction contraction;
  for (const auto& [key, sums] : by_later) {
    const auto [scale, number] = profile_of(later.anchors, sums);
    contraction.push_back({scale, key.second, number, key.first});
  }
  return contraction;
}

bool Wick::changes_kept_spin(const std::vector<Ladder>& ladders,
                             const std::vector<int>& flavors) const {
  int change = 0;
  for (std::size_t k = 0; k < ladders.size(); ++k)
    change += ladders[k].creates ? flavors[k] : -flavors[k];
  return sectors_.front().keeps_spin && change != 0;
}

bool Wick::is_real(const Contraction& contraction) const {
  const auto real_table = [&](int number) {
    return number == kUnity || std::ranges::all_of(table(number).amplitudes, has_no_imaginary_part);
  };
  const auto real_line = [&](const Line& line) {
    return real_table(line.left) && real_table(line.right);
  };
  const auto real_monomial = [&](const Monomial& own) {
    return real_table(own.weight) && std::ranges::all_of(own.lines, real_line);
  };
  const auto real_profile = [&](int number) {
    return number == kUnity ||
           (std::ranges::all_of(profile(number).coefficients, has_no_imaginary_part) &&
            std::ranges::all_of(profile(number).monomials, real_monomial));
  };
  return std::ranges::all_of(contraction, [&](const PairTerm& term) {
    return has_no_imaginary_part(term.coefficient) && real_profile(term.later) &&
           real_profile(term.earlier) && std::ranges::all_of(term.across, real_line);
  });
}

}  // namespace dqmc
