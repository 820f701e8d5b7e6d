#pragma once

#include <span>
#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

// Means over a group of walkers and a stretch of Monte Carlo time, as [rows, groups, length].
// Walker w is in group w mod groups. When the rows run out, neighbours merge, so memory is bounded
// and the layout depends on the number of measurements alone.
class Bins {
 public:
  // How many stretches of time are kept.
  enum class Resolution : bool { kFine, kCoarse };
  // Coarse where the bins would otherwise fill the memory.
  static Resolution resolution_for(Index length);

  Bins(int walkers, Index length, Resolution resolution = Resolution::kFine);
  // Continues from stored means.
  Bins(int walkers, Index length, Resolution resolution, Index measurements,
       std::vector<double> means);

  // One measurement of all walkers, summed within groups.
  void add(std::span<const double> group_sums);

  [[nodiscard]] int groups() const { return groups_; }
  [[nodiscard]] Index length() const { return length_; }
  [[nodiscard]] Resolution resolution() const { return resolution_; }
  [[nodiscard]] Index measurements() const { return measurements_; }
  // Measurements in a full row.
  [[nodiscard]] Index width() const { return width_; }
  [[nodiscard]] Index rows() const { return ceil_div(measurements_, width_); }
  // Bins are numbered row · groups + group.
  [[nodiscard]] Index count() const { return rows() * groups_; }
  [[nodiscard]] Index most_bins() const { return most_rows() * groups_; }
  // Walkers times measurements.
  [[nodiscard]] Index samples(Index bin) const;
  [[nodiscard]] std::span<const double> means(Index bin) const {
    return std::span(means_).subspan(bin * length_, length_);
  }

  static int groups_for(int walkers);
  // How many bins there are after this many measurements.
  static Index count_after(int walkers, Resolution resolution, Index measurements);

 private:
  [[nodiscard]] Index most_rows() const;
  [[nodiscard]] Index walkers_in(Index group) const { return ceil_div(walkers_ - group, groups_); }
  void merge_neighbours();

  int walkers_;
  int groups_;
  Index length_;
  Resolution resolution_;
  Index measurements_ = 0;
  Index width_ = 1;
  std::vector<double> means_;
};

}  // namespace dqmc
