#pragma once

#include "core/parallel/time_split.hpp"

namespace dqmc {

enum class Neighbour : bool { kEarlier, kLater };

// Brings the ghost slice beyond one end of this rank's range, for each line of an array of reals.
// On one rank that is its own slice at the other end.
class Halo {
 public:
  Halo(Backend& backend, const TimeSplit& time, Index lines, Index width);

  // [lines, width], valid until the next call. `meanwhile` runs while the slice travels.
  const double* fetch(
      Neighbour side, const double* array, const std::function<void()>& meanwhile = [] {});

 private:
  Backend& backend_;
  TimeSplit time_;
  Index width_;
  Buffer<double> sent_;
  Buffer<double> ghost_;
  std::shared_ptr<std::byte> pinned_;  // for both, if MPI cannot reach the device's memory
};

}  // namespace dqmc
