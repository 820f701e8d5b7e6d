// Sums over the first of two modes, for a few second modes at once.
#pragma once

#include "core/backend/backend.hpp"

namespace dqmc {

// One team for each bunch of second modes, in each of several tables. Neighbouring lanes differ in
// both modes, so a GPU reads whole sectors of a matrix and of its transpose.
struct ColumnSums {
  static constexpr int kColumns = 32;
  static constexpr int kMostParts = 8;

  int modes;
  double* sums;  // [tables, modes]

  [[nodiscard]] TeamLaunch launch(Index tables) const {
    return {tables * bunches(), kMostParts * modes, sizeof(double) * kColumns * kMostParts};
  }
  [[nodiscard]] DQMC_KERNEL int table_of(Index item) const {
    return static_cast<int>(static_cast<unsigned>(item) / bunches());
  }

  // Of term(i, j), over `divisor`.
  template <class Team, class Term>
  DQMC_KERNEL void find(const Team& team, Index item, void* scratch, double divisor,
                        const Term& term) const {
    constexpr int kParts = DQMC_GPU_OR_CPU(kMostParts, 1);
    const int first = (static_cast<int>(item) - table_of(item) * bunches()) * kColumns;
    const int columns = modes - first < kColumns ? modes - first : kColumns;
    auto* parts = static_cast<double*>(scratch);
    team.template each<kParts>(columns, [&](int column, int part) {
      double sum = 0;
      for (int i = part; i < modes; i += kParts) sum += term(i, first + column);
      parts[column * kParts + part] = sum;
    });
    team.sync();
    team.each(columns, [&](Index column) {
      double sum = 0;
      for (int part = 0; part < kParts; ++part) sum += parts[column * kParts + part];
      sums[Index{table_of(item)} * modes + first + column] = sum / divisor;
    });
  }

 private:
  [[nodiscard]] DQMC_HOST_DEVICE int bunches() const { return (modes + kColumns - 1) / kColumns; }
};

}  // namespace dqmc
