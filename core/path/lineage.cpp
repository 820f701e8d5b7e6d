#include "core/path/lineage.hpp"

#include <algorithm>
#include <numeric>
#include <utility>

namespace dqmc {

// A walker that has met a node exactly has no number for a weight.
Census::Census(std::span<const WalkerWeight> walkers)
    : weights(walkers.size()), guides(walkers.size()) {
  const auto counts = [](const WalkerWeight& own) {
    return std::isfinite(own.log_scale + own.log_nearness + abs2(own.value));
  };
  double largest = -HUGE_VAL;
  for (const WalkerWeight& own : walkers)
    largest = counts(own) ? std::max(largest, own.log_scale + own.log_nearness) : largest;
  for (std::size_t k = 0; k < walkers.size(); ++k) {
    if (!counts(walkers[k])) continue;
    weights[k] = std::exp(walkers[k].log_scale - largest) * walkers[k].value;
    guides[k] = magnitude(weights[k]) * std::exp(walkers[k].log_nearness);
  }
  const auto count = static_cast<double>(walkers.size());
  const double mean = std::accumulate(guides.begin(), guides.end(), 0.0) / count;
  log_mean_guide = largest + std::log(mean);
  double squares = 0;
  for (std::size_t k = 0; k < walkers.size(); ++k) {
    weights[k] = is_alive() ? 1 / mean * weights[k] : Complex{};
    squares += abs2(guides[k] = is_alive() ? guides[k] / mean : 1);
  }
  effective_walkers = is_alive() ? count * count / squares : 0;
}

std::vector<int> Census::comb(int teeth, double uniform) const {
  std::vector<double> sums(guides.size());
  std::partial_sum(guides.begin(), guides.end(), sums.begin());
  std::vector<int> picked(teeth);
  for (int k = 0; k < teeth; ++k)
    picked[k] = static_cast<int>(
        std::ranges::lower_bound(sums, (k + uniform) / teeth * sums.back()) - sums.begin());
  return picked;
}

std::vector<int> places_after(const std::vector<int>& picked) {
  std::vector<int> parents(picked.size(), -1);
  std::vector<int> copies;
  for (const int walker : picked) {
    if (std::exchange(parents[walker], walker) >= 0) copies.push_back(walker);
  }
  for (auto next = copies.begin(); int& parent : parents) parent = parent >= 0 ? parent : *next++;
  return parents;
}

Lineage::Lineage(int members, int slices, int legs)
    : weights(members, {1, 0}),
      length_(slices + 1),
      branches_(Index{members} * length_),
      log_growths_(legs) {}

std::vector<int> Lineage::eldest(int slice) const {
  std::vector<int> of_branch(weights.size(), -1);
  std::vector<int> found(weights.size());
  for (int walker = 0; walker < std::ssize(weights); ++walker) {
    int& first = of_branch[branch(walker, slice)];
    found[walker] = first = first >= 0 ? first : walker;
  }
  return found;
}

int Lineage::ancestors() const {
  int last = 0;
  for (int walker = 0; walker < std::ssize(weights); ++walker)
    last = std::max(last, branch(walker, 0));
  return last + 1;
}

double Lineage::log_weight(int legs) const {
  return std::accumulate(log_growths_.end() - legs, log_growths_.end(), 0.0);
}

void Lineage::descend(int first, int slices, const std::vector<int>& parents, double log_growth) {
  for (Index walker = 0; walker < std::ssize(parents); ++walker) {
    int* own = &branches_[walker * length_];
    if (parents[walker] != walker)
      std::copy_n(&branches_[Index{parents[walker]} * length_], first + 1, own);
    std::fill_n(own + first + 1, slices, parents[walker]);
  }
  std::shift_left(log_growths_.begin(), log_growths_.end(), 1);
  log_growths_.back() = log_growth;
}

void Lineage::drop_before(int slice) {
  const std::vector<int> firsts = eldest(slice);
  for (int walker = 0, count = 0; walker < std::ssize(firsts); ++walker) {
    int* own = &branches_[Index{walker} * length_];
    std::fill(std::shift_left(own, own + length_, slice), own + length_, 0);
    own[0] = firsts[walker] == walker ? count++ : branch(firsts[walker], 0);
  }
}

void Lineage::write(std::vector<double>& numbers) const {
  for (const Complex weight : weights) numbers.insert(numbers.end(), {weight.re, weight.im});
  numbers.insert(numbers.end(), log_growths_.begin(), log_growths_.end());
  numbers.insert(numbers.end(), branches_.begin(), branches_.end());
}

bool Lineage::read(std::span<const double>& numbers) {
  const std::size_t count = 2 * weights.size() + log_growths_.size() + branches_.size();
  if (numbers.size() < count) return false;
  auto next = std::exchange(numbers, numbers.subspan(count)).begin();
  for (Complex& weight : weights) weight = {*next++, *next++};
  for (double& growth : log_growths_) growth = *next++;
  for (int& own : branches_) {
    if (!(*next >= 0 && *next < static_cast<double>(weights.size()))) return false;
    own = static_cast<int>(*next++);
  }
  return true;
}

}  // namespace dqmc
