#include "core/measure/wick_determinants.hpp"

#include <algorithm>

namespace dqmc {
namespace {

// Only a one-body term has a label here.
std::vector<Term> with_flavors_written_out(const Operator& op, const std::vector<Sector>& sectors) {
  int flavors = 0;
  for (const Sector& sector : sectors) flavors += sector.flavors;
  std::vector<Term> terms;
  for (const Term& term : op.terms) {
    const bool is_summed = !term.ladders.empty() && term.ladders.front().flavor < 0;
    for (int flavor = 0; flavor < (is_summed ? flavors : 1); ++flavor) {
      for (Ladder& own : terms.emplace_back(term).ladders)
        own.flavor = is_summed ? flavor : own.flavor;
    }
  }
  return terms;
}

class DeterminantWriter {
 public:
  DeterminantWriter(Wick& wick, int anchors) : wick_(wick), anchors_(anchors) {}

  // The sign is that of bringing the ladders into the order c† c c† c …, flavour by flavour.
  void add(const Term& later, const Term& earlier) {
    constexpr std::size_t kMostOfOneTerm =
        std::size_t{DeterminantSum::kMostRows + 2} * DeterminantSum::kMostRows;
    ladders_ = later.ladders;
    std::ranges::copy(earlier.ladders, std::back_inserter(ladders_));
    later_ladders_ = std::ssize(later.ladders);
    std::vector<int> flavors(ladders_.size());
    std::ranges::transform(ladders_, flavors.begin(), &Ladder::flavor);
    if (wick_.changes_kept_spin(ladders_, flavors)) return;
    std::map<int, Block> blocks;
    for (int k = 0; k < std::ssize(ladders_); ++k) {
      Block& block = blocks[wick_.sectors().front().mixes ? 0 : ladders_[k].flavor];
      (ladders_[k].creates ? block.creators : block.annihilators).push_back(k);
    }
    if (std::ranges::any_of(blocks, [](const auto& own) {
          return own.second.creators.size() != own.second.annihilators.size();
        }))
      return;
    if (sums.empty() ||
        sums.back().entries.size() + sums.back().determinants.size() + kMostOfOneTerm >
            DeterminantSum::kMostValues) {
      sums.emplace_back();
      entries_.clear();
      determinants_.clear();
    }
    DeterminantSum::Summand summand{later.coefficient * earlier.coefficient};
    std::vector<int> order;
    for (const auto& [flavor, block] : blocks) {
      std::vector<int> square;
      for (std::size_t row = 0; row < block.creators.size(); ++row) {
        order.insert(order.end(), {block.creators[row], block.annihilators[row]});
        for (const int column : block.annihilators)
          square.push_back(entry_of(block.creators[row], column));
      }
      summand.determinants.push_back(determinant_of(std::move(square)));
    }
    for (auto own = order.begin(); own != order.end(); ++own) {
      if (std::count_if(order.begin(), own, [&](int other) { return other > *own; }) % 2 == 1)
        summand.coefficient = -summand.coefficient;
    }
    if (!later.multipliers.empty() || !earlier.multipliers.empty())
      summand.determinants.push_back(determinant_of(
          {new_entry({{1, 0}, {}, later.multipliers}, {{1, 0}, {}, earlier.multipliers})}));
    sums.back().summands.push_back(std::move(summand));
  }

  std::vector<DeterminantSum> sums;

 private:
  struct Block {
    std::vector<int> creators;
    std::vector<int> annihilators;
  };
  // Whether it is of the later operator, whether it creates, and its flavour and stencil.
  using End = std::tuple<bool, bool, int, Stencil>;

  // ⟨c† c⟩ in that order, and −⟨c c†⟩ in the other.
  int entry_of(int creator, int annihilator) {
    const auto end = [&](int k) {
      return End{k < later_ladders_, ladders_[k].creates, ladders_[k].flavor, ladders_[k].stencil};
    };
    const auto [first, second] = std::minmax({creator, annihilator});
    const auto [place, is_new] = entries_.try_emplace({end(first), end(second)});
    if (!is_new) return place->second;
    Term later{{first == creator ? 1.0 : -1.0, 0}};
    Term earlier{{1, 0}};
    for (const int k : {first, second})
      (k < later_ladders_ ? later : earlier).ladders.push_back(ladders_[k]);
    return place->second = new_entry(later, earlier);
  }

  int new_entry(const Term& later, const Term& earlier) {
    const Contraction single = wick_.contract({anchors_, {later}}, {anchors_, {earlier}}, true);
    if (single.empty()) return -1;
    sums.back().entries.push_back(single.front());
    return static_cast<int>(sums.back().entries.size()) - 1;
  }

  int determinant_of(std::vector<int> square) {
    const auto [place, is_new] = determinants_.emplace(square, determinants_.size());
    if (is_new) sums.back().determinants.push_back(std::move(square));
    return place->second;
  }

  Wick& wick_;
  int anchors_;
  std::vector<Ladder> ladders_;  // of the two terms in hand
  Index later_ladders_ = 0;
  std::map<std::pair<End, End>, int> entries_;  // these two are of the last sum
  std::map<std::vector<int>, int> determinants_;
};

}  // namespace

std::vector<DeterminantSum> as_determinants(Wick& wick, const Channel& channel) {
  DeterminantWriter writer(wick, channel.anchors());
  const std::vector<Term> earlier = with_flavors_written_out(*channel.earlier, wick.sectors());
  for (const Term& first : with_flavors_written_out(adjoint(*channel.later), wick.sectors())) {
    for (const Term& second : earlier) writer.add(first, second);
  }
  return std::move(writer.sums);
}

bool are_real(const Wick& wick, const std::vector<DeterminantSum>& sums) {
  return std::ranges::all_of(sums, [&](const DeterminantSum& sum) {
    return wick.is_real(sum.entries) && std::ranges::all_of(sum.summands, [](const auto& own) {
             return own.coefficient.im == 0;
           });
  });
}

}  // namespace dqmc
