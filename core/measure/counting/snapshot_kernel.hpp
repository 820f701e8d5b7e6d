// In a fixed field, the occupations n have the probability ±det(ρ − diag(1 − n)). Its pivots are
// those of each site, given the ones before, so one elimination draws them all (Humeniuk and Wan,
// arXiv:2009.07377). They need not lie between 0 and 1, so each is drawn by its size, and the rest
// goes into the snapshot's weight.
#pragma once

#include <cstdint>

#include "core/backend/backend.hpp"
#include "core/base/random.hpp"

namespace dqmc {

// Draws a range of modes, and leaves the inverse of their block. One team for each walker.
template <class Scalar>
struct DrawOccupations {
  static constexpr int kMostModes = 32;

  Matrices<Scalar> block;  // of ρ, given all modes before
  Matrices<Scalar> inverse;
  RandomStream random;
  int first_mode;
  int modes;  // of a walker
  std::int8_t* occupations;
  Complex* weights;

  [[nodiscard]] TeamLaunch launch() const {
    return {block.count, std::min(Index{block.rows} * block.rows, Index{256}),
            Index{block.rows} * (block.rows + 2) * Index{sizeof(Scalar)}};
  }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index walker, void* scratch) const {
    const int side = block.rows;
    auto* column = static_cast<Scalar*>(scratch);
    Scalar* row = column + side;
    const Matrices<Scalar> own{row + side, 1, side, side, side, 0};
    team.each(side, side, [&](int j, int i) { own(0, i, j) = block(walker, i, j); });
    auto weight = from_real<Scalar>(1);
    for (int k = 0; k < side; ++k) {
      team.sync();
      team.each(side, [&](Index n) {
        column[n] = own(0, static_cast<int>(n), k);
        row[n] = own(0, k, static_cast<int>(n));
      });
      team.sync();
      const Scalar full = column[k];
      const Scalar empty = from_real<Scalar>(1) - full;
      const double sum = magnitude(full) + magnitude(empty);
      const bool is_full =
          sum * random.uniform(Purpose::kSnapshot, walker, first_mode + k).first < magnitude(full);
      const Scalar chance = is_full ? full : empty;
      weight = (sum / magnitude(chance)) * (chance * weight);
      if (team.leads()) occupations[walker * modes + first_mode + k] = is_full ? 1 : 0;
      const Scalar gain = reciprocal(is_full ? full : -empty);
      team.each(side, side, [&](int j, int i) {
        const Scalar left = i == k ? from_real<Scalar>(-1) : column[i];
        const Scalar right = j == k ? from_real<Scalar>(1) : row[j];
        own(0, i, j) = (i == k || j == k ? Scalar{} : own(0, i, j)) - left * gain * right;
      });
    }
    team.sync();
    team.each(side, side, [&](int j, int i) { inverse(walker, i, j) = own(0, i, j); });
    if (team.leads()) weights[walker] = weight * weights[walker];
  }
};

}  // namespace dqmc
