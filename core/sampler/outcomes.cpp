#include "core/sampler/outcomes.hpp"

#include <cmath>
#include <numeric>

namespace dqmc {

std::span<const double> Outcomes::of(Column column) const {
  const auto found = columns_.find(column.name);
  return found == columns_.end() ? std::span<const double>{} : found->second;
}

double Outcomes::sum(Column column) const {
  const auto values = of(column);
  return std::accumulate(values.begin(), values.end(), 0.0);
}

void Outcomes::add_move(const std::string& kind, Index walker, bool accepted) {
  (*this)[{"proposed " + kind}][walker] += 1;
  (*this)[{"accepted " + kind}][walker] += accepted ? 1 : 0;
}

std::int64_t Outcomes::proposed(const std::string& kind) const {
  return std::llround(sum({"proposed " + kind}));
}

std::int64_t Outcomes::accepted(const std::string& kind) const {
  return std::llround(sum({"accepted " + kind}));
}

void Outcomes::take_walker(Index walker, const Outcomes& source) {
  for (const auto& [name, column] : source.columns_) (*this)[{name}][walker] = column[walker];
}

Outcomes Outcomes::gathered(const Communicator& ranks) const {
  if (ranks.size() == 1 || columns_.empty()) return *this;
  std::vector<double> rows;
  for (Index w = 0; w < walkers_; ++w) {
    for (const auto& [name, column] : columns_) rows.push_back(column[w]);
  }
  rows = ranks.gather_everywhere(std::move(rows));
  Outcomes all(std::ssize(rows) / std::ssize(columns_));
  Index place = 0;
  for (const auto& [name, column] : columns_) {
    std::vector<double>& whole = all[{name}];
    for (Index w = 0; w < all.walkers_; ++w) whole[w] = rows[w * std::ssize(columns_) + place];
    ++place;
  }
  return all;
}

}  // namespace dqmc
