#include "core/base/linked_sets.hpp"

#include <algorithm>
#include <numeric>

namespace dqmc {

std::vector<int> consecutive(int first, int count) {
  std::vector<int> numbers(count);
  std::iota(numbers.begin(), numbers.end(), first);
  return numbers;
}

int LinkedSets::root(int member) {
  while (parents_[member] != member) member = parents_[member] = parents_[parents_[member]];
  return member;
}

bool LinkedSets::link(int a, int b) {
  const int first = root(a);
  const int second = root(b);
  parents_[std::max(first, second)] = std::min(first, second);
  return first != second;
}

std::vector<std::vector<int>> LinkedSets::sets() {
  std::vector<std::vector<int>> all(parents_.size());
  for (int member = 0; member < std::ssize(parents_); ++member) all[root(member)].push_back(member);
  std::erase_if(all, [](const std::vector<int>& set) { return set.empty(); });
  return all;
}

}  // namespace dqmc
