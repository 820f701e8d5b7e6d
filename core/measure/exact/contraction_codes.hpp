#pragma once

#include "core/measure/channel.hpp"
#include "core/measure/exact/determinant_kernel.hpp"
#include "core/measure/walker_values.hpp"
#include "core/measure/wick_determinants.hpp"

namespace dqmc {

// Contractions as the flat tables that the kernels read, on the host.
template <class Value>
class ContractionCodes {
 public:
  struct Batch {
    bool displaced;
    PairBatch shape;
    std::vector<ChannelCode> channels;
    std::optional<Range> determinant_sums;  // of its one channel
  };

  ContractionCodes(const Wick& wick, int cells_in_part)
      : wick_(wick), cells_in_part_(cells_in_part) {}

  void add_mean(const Channel& channel, const Contraction& contraction, WalkerValues& values) {
    const Output each = values.output(channel.each);
    const Output total = values.output(channel.local);
    for (const PairTerm& term : contraction)
      means.push_back({narrowed<Value>(term.coefficient), channel.anchors(), profile(term.later),
                       channel.scale, each, total});
  }

  void add_pairs(const Channel& channel, const Contraction& contraction, const Complex* factors,
                 WalkerValues& values) {
    add_channel(channel, batch_for(channel), add_terms(contraction), factors, values);
  }

  void add_pairs(const Channel& channel, const std::vector<DeterminantSum>& sums,
                 const Complex* factors, WalkerValues& values) {
    const Range own = range_after(determinant_sums, sums);
    for (const DeterminantSum& sum : sums) add_determinants(sum);
    add_channel(channel, batches.emplace_back(Batch{channel.displaced, shape_of(channel), {}, own}),
                {}, factors, values);
  }

  std::vector<LineCode> lines;
  std::vector<int> sites;
  std::vector<WeightedSite<Value>> taps;
  std::vector<LinkCode> links;
  std::vector<MonomialCode<Value>> monomials;
  std::vector<MonomialCode<Value>> line_monomials;
  std::vector<ProfileCode> kept_lines;  // which the profiles read
  std::vector<ProfileCode> profiles;
  std::vector<MeanCode<Value>> means;
  std::vector<TermCode<Value>> terms;
  std::vector<DeterminantSumCode> determinant_sums;
  std::vector<DeterminantCode> determinants;
  std::vector<SummandCode<Value>> summands;
  std::vector<int> numbers;
  std::vector<Batch> batches;
  int row_length = kPhasePlace + 1;

 private:
  template <class Known, class Further>
  static Range range_after(const Known& known, const Further& further) {
    return {static_cast<int>(known.size()), static_cast<int>(further.size())};
  }

  Range add_terms(const Contraction& contraction) {
    const Range own = range_after(terms, contraction);
    for (const PairTerm& term : contraction)
      terms.push_back({narrowed<Value>(term.coefficient), profile(term.later),
                       profile(term.earlier), add_lines(term.across)});
    return own;
  }

  // Neighbouring lanes get determinants of like sizes.
  void add_determinants(const DeterminantSum& sum) {
    const DeterminantSumCode code{add_terms(sum.entries),
                                  range_after(determinants, sum.determinants),
                                  range_after(summands, sum.summands)};
    for (int value = code.entries.count; const std::vector<int>& square : sum.determinants) {
      determinants.push_back({static_cast<int>(std::lround(std::sqrt(square.size()))),
                              static_cast<int>(numbers.size()), value++});
      numbers.insert(numbers.end(), square.begin(), square.end());
    }
    std::ranges::stable_sort(std::span(determinants).subspan(code.determinants.first), {},
                             &DeterminantCode::size);
    for (const auto& [coefficient, factors] : sum.summands) {
      summands.push_back({narrowed<Value>(coefficient), range_after(numbers, factors)});
      for (const int factor : factors) numbers.push_back(code.entries.count + factor);
    }
    determinant_sums.push_back(code);
  }

  static void add_channel(const Channel& channel, Batch& batch, Range own, const Complex* factors,
                          WalkerValues& values) {
    const int sum = batch.shape.sums++;
    const int staggered_sum = channel.staggered.empty() ? -1 : batch.shape.sums++;
    batch.channels.push_back({own, sum, staggered_sum, factors, channel.scale,
                              values.output(channel.correlator), values.output(channel.pairs),
                              values.output(channel.uniform), values.output(channel.staggered),
                              values.output(channel.local), values.output(channel.local_in_tau),
                              values.output(channel.uniform_in_tau)});
    ++batch.shape.count;
  }

  [[nodiscard]] PairBatch shape_of(const Channel& channel) const {
    const bool is_local = (channel.correlator + channel.pairs + channel.uniform +
                           channel.staggered + channel.uniform_in_tau)
                              .empty();
    return {channel.cells, channel.span, channel.kinds(), is_local ? 1 : channel.span.cells(),
            cells_in_part_};
  }

  Batch& batch_for(const Channel& channel) {
    const PairBatch shape = shape_of(channel);
    for (Batch& batch : batches) {
      const PairBatch& own = batch.shape;
      if (!batch.determinant_sums && batch.displaced == channel.displaced &&
          own.cells == shape.cells && own.span == shape.span && own.kinds == shape.kinds &&
          own.displacements == shape.displacements && own.sums + 2 <= PairBatch::kMostSums) {
        return batch;
      }
    }
    return batches.emplace_back(Batch{channel.displaced, shape});
  }

  int place_of_sites(int number) {
    const std::vector<int>& own = wick_.table(number).sites;
    if (own.empty()) return -1;
    const auto [place, is_new] = site_places_.emplace(number, sites.size());
    if (is_new) sites.insert(sites.end(), own.begin(), own.end());
    return place->second;
  }

  int place_of_taps(int number) {
    if (number == kUnity) return -1;
    const TapTable& table = wick_.table(number);
    const auto [place, is_new] = tap_places_.emplace(number, taps.size());
    for (Index k = 0; is_new && k < Index{table.width} * table.anchors; ++k)
      taps.push_back({narrowed<Value>(table.at(k).amplitude), table.at(k).site});
    if (is_new)
      taps.resize(place->second + ceil_div(table.width, kTapBlock) * kTapBlock * table.anchors);
    return place->second;
  }

  Range add_lines(const std::vector<Line>& own) {
    const Range range = range_after(lines, own);
    for (const Line& line : own) {
      const auto width = [&](int number) {
        return static_cast<std::uint8_t>(wick_.table(number).width);
      };
      const auto matrix = static_cast<std::uint8_t>(line.matrix);
      if (width(line.left) == 1 && width(line.right) == 1) {
        lines.push_back({place_of_sites(line.left), place_of_sites(line.right), 0, 0, matrix,
                         line.hole, line.conjugated});
      } else {
        lines.push_back({place_of_taps(line.left), place_of_taps(line.right), width(line.left),
                         width(line.right), matrix, line.hole, line.conjugated});
      }
    }
    return range;
  }

  // The many monomials of a long product share a few lines. Each is then gathered from G once, and
  // read from consecutive places.
  Range keep_lines(const std::vector<Line>& own, int anchors) {
    for (const Line& line : own) {
      if (!line_places_.emplace(line, row_length).second) continue;
      kept_lines.push_back({{row_length, anchors}, {static_cast<int>(line_monomials.size()), 1}});
      line_monomials.push_back({from_real<Value>(1), -1, add_lines({line}), {}});
      row_length += anchors;
    }
    const Range range = range_after(lines, own);
    for (const Line& line : own) lines.push_back({.left = line_places_.at(line), .is_kept = true});
    return range;
  }

  // Its place in a walker's row.
  int profile(int number) {
    if (number == kUnity) return -1;
    const auto [place, is_new] = profile_places_.emplace(number, row_length);
    if (!is_new) return place->second;
    const Polynomial& own = wick_.profile(number);
    profiles.push_back(
        {{row_length, own.anchors},
         {static_cast<int>(monomials.size()), static_cast<int>(own.monomials.size())}});
    row_length += own.anchors;
    const bool is_long = std::ranges::any_of(
        own.monomials, [](const Monomial& monomial) { return monomial.lines.size() > 2; });
    for (std::size_t m = 0; m < own.monomials.size(); ++m) {
      const Monomial& monomial = own.monomials[m];
      monomials.push_back(
          {narrowed<Value>(own.coefficients[m]),
           place_of_taps(monomial.weight),
           is_long ? keep_lines(monomial.lines, own.anchors) : add_lines(monomial.lines),
           {static_cast<int>(links.size()), static_cast<int>(monomial.links.size())}});
      for (const LinkPhase& link : monomial.links)
        links.push_back({place_of_sites(link.bonds), link.conjugated});
    }
    return place->second;
  }

  const Wick& wick_;
  int cells_in_part_;
  std::map<int, int> site_places_;
  std::map<int, int> tap_places_;
  std::map<int, int> profile_places_;
  std::map<Line, int> line_places_;
};

}  // namespace dqmc
