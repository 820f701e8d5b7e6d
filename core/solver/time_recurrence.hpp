#pragma once

#include "core/parallel/time_split.hpp"
#include "core/solver/recurrence_kernels.hpp"

namespace dqmc {

// Runs a Recurrence over all of τ, on arrays of [lines, slices, width]. In and out may be the same.
class TimeRecurrence {
 public:
  TimeRecurrence(Backend& backend, const TimeSplit& time, Index lines, int width);

  void run(Recurrence recurrence, const double* in, RecurrenceOutput output);

 private:
  void join_ranks(Recurrence recurrence);

  Backend& backend_;
  TimeSplit time_;
  int width_;
  int chunk_;
  Buffer<double> ends_;
  Buffer<double> chunks_;
};

}  // namespace dqmc
