#include "core/solver/time_recurrence.hpp"

#include <algorithm>

namespace dqmc {

TimeRecurrence::TimeRecurrence(Backend& backend, const TimeSplit& time, Index lines, int width)
    : backend_(backend),
      time_(time),
      width_(width),
      chunk_(std::max(16, static_cast<int>(std::sqrt(time.slices().count)))),
      ends_(backend, lines * width),
      chunks_(backend, ends_.size() * ceil_div(time.slices().count, chunk_)) {}

// Leaves what one turn round τ, starting from zero just before this rank, brings back to it.
void TimeRecurrence::join_ranks(Recurrence recurrence) {
  const std::vector<double> all = time_.ranks.gather_equal(ends_.download());
  const int ranks = time_.ranks.size();
  std::vector<double> sums(ends_.size());
  for (int k = 0; k < ranks; ++k) {
    const int rank = (time_.ranks.rank() + (recurrence.backwards ? ranks - k : k)) % ranks;
    const double decay = std::pow(recurrence.decay, time_.slices_of(rank).count);
    const double sign = rank == (recurrence.backwards ? 0 : ranks - 1) ? recurrence.round_trip : 1;
    for (std::size_t j = 0; j < sums.size(); ++j) {
      sums[j] = sign * (decay * sums[j] + all[rank * sums.size() + j]);
    }
  }
  ends_.upload(sums);
}

void TimeRecurrence::run(Recurrence recurrence, const double* in, RecurrenceOutput output) {
  const int slices = time_.slices().count;
  const double closure = 1 / (1 - recurrence.round_trip * std::pow(recurrence.decay, time_.ltrot));
  RecurrencePass pass{RecurrencePass::kSumChunks,
                      recurrence,
                      slices,
                      chunk_,
                      width_,
                      std::pow(recurrence.decay, chunk_),
                      std::pow(recurrence.decay, (slices - 1) % chunk_ + 1),
                      time_.is_split() ? closure : recurrence.round_trip * closure,
                      in,
                      chunks_.data(),
                      ends_.data(),
                      output};
  const auto launch = [&](RecurrencePass::Step step, Index count) {
    pass.step = step;
    backend_.for_elements(count, pass);
  };
  if (recurrence.decay != 0) {
    launch(RecurrencePass::kSumChunks, chunks_.size());
    launch(RecurrencePass::kSumLine, ends_.size());
    if (time_.is_split()) join_ranks(recurrence);
    launch(RecurrencePass::kEnter, ends_.size());
  }
  launch(RecurrencePass::kRun, chunks_.size());
}

}  // namespace dqmc
