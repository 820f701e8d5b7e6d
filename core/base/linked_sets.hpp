#pragma once

#include <vector>

namespace dqmc {

// `count` numbers from `first` on.
std::vector<int> consecutive(int first, int count);

// The sets that links join, of the numbers from 0 on.
class LinkedSets {
 public:
  explicit LinkedSets(int count) : parents_(consecutive(0, count)) {}

  // Returns whether they were apart.
  bool link(int a, int b);
  // In the order of their first members.
  std::vector<std::vector<int>> sets();

 private:
  int root(int member);

  std::vector<int> parents_;
};

}  // namespace dqmc
