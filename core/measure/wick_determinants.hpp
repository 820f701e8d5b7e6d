// The pairings of k creators with their annihilators are the k! terms of a determinant. So the
// correlator of long products is kept as
//
//   Σ coefficient · Π determinants of single contractions,
//
// with one determinant for each flavour. The terms of a formula share most of those.
#pragma once

#include "core/measure/wick.hpp"

namespace dqmc {

// Some of those terms. Its values are numbered through the entries, and then the determinants.
struct DeterminantSum {
  static constexpr int kMostValues = 1024;
  static constexpr int kMostRows = 12;

  struct Summand {
    Complex coefficient;
    std::vector<int> determinants;
  };

  Contraction entries;
  std::vector<std::vector<int>> determinants;  // their entries row by row, with −1 for a zero
  std::vector<Summand> summands;
};

// Up to eight ladders in all, the pairings are few, and equal ones merge.
inline bool takes_determinants(const Channel& channel) {
  return channel.earlier && channel.later->degree() + channel.earlier->degree() > 8;
}

std::vector<DeterminantSum> as_determinants(Wick& wick, const Channel& channel);
// Whether real lines give them a real value.
bool are_real(const Wick& wick, const std::vector<DeterminantSum>& sums);

}  // namespace dqmc
