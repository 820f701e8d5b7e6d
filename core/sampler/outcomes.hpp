#pragma once

#include <map>
#include <string>
#include <vector>

#include "core/base/scalar.hpp"
#include "core/parallel/communicator.hpp"

namespace dqmc {

// A number for each walker and sweep. Whoever writes one declares it, once.
struct Column {
  std::string_view name;
};

// What happened to each walker in one sweep. A column with the name of a statistic goes into the
// bins.
class Outcomes {
 public:
  explicit Outcomes(Index walkers) : walkers_(walkers) {}

  // It starts as zeros.
  std::vector<double>& operator[](Column column) {
    return columns_.try_emplace(std::string(column.name), walkers_).first->second;
  }
  // Empty if nothing has written it.
  [[nodiscard]] std::span<const double> of(Column column) const;
  [[nodiscard]] const auto& columns() const { return columns_; }
  [[nodiscard]] double sum(Column column) const;
  [[nodiscard]] double mean(Column column) const {
    return sum(column) / static_cast<double>(walkers_);
  }

  // Counts a proposal of a global move.
  void add_move(const std::string& kind, Index walker, bool accepted);
  [[nodiscard]] std::int64_t proposed(const std::string& kind) const;
  [[nodiscard]] std::int64_t accepted(const std::string& kind) const;

  void take_walker(Index walker, const Outcomes& source);
  // Of the walkers of all these ranks, which must have the same columns.
  [[nodiscard]] Outcomes gathered(const Communicator& ranks) const;

 private:
  Index walkers_;
  std::map<std::string, std::vector<double>, std::less<>> columns_;
};

}  // namespace dqmc
