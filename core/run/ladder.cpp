#include "core/run/ladder.hpp"

#include <cmath>

#include "core/sampler/replica_swaps.hpp"

namespace dqmc {
namespace {

// Of RunState::headings.
constexpr std::int8_t kRising = 1;
constexpr std::int8_t kFalling = 2;

struct Rung {
  explicit Rung(Simulation& simulation)
      : walkers(simulation.walkers()),
        sweep(simulation.next_sweep()),
        actions(walkers.action(sweep)) {}

  Walkers& walkers;
  Sweep sweep;
  std::vector<double> actions;
};

// Returns 1 for each of this rank's walkers that has swapped.
std::vector<double> offer_swap(Rung& lower, Rung& upper) {
  const WalkerSetting& place = lower.walkers.setting();
  std::vector<int> moving(place.walkers, 1);
  lower.walkers.exchange(upper.walkers, {place.backend, moving});
  const std::vector<double> below = lower.walkers.action(lower.sweep);
  const std::vector<double> above = upper.walkers.action(upper.sweep);
  std::vector<double> accepted(place.walkers);
  for (int w = 0; w < place.walkers; ++w) {
    const double log_ratio = lower.actions[w] + upper.actions[w] - below[w] - above[w];
    if (!(std::log(lower.sweep.random.uniform(Purpose::kSwapTest, w, 0).first) < log_ratio))
      continue;
    accepted[w] = 1;
    moving[w] = 0;
    lower.actions[w] = below[w];
    upper.actions[w] = above[w];
  }
  // The declined ones go back.
  lower.walkers.exchange(upper.walkers, {place.backend, moving});
  return accepted;
}

// A field rises from its visit to the first replica, and falls once it has reached the last.
void turn_at_ends(RunState& first, RunState& last, std::vector<double>& trips) {
  for (std::size_t w = 0; w < first.headings.size(); ++w) {
    trips[w] += std::exchange(first.headings[w], kRising) == kFalling ? 1 : 0;
    if (last.headings[w] == kRising) last.headings[w] = kFalling;
  }
}

}  // namespace

std::vector<Outcomes> swap_neighbours(const std::vector<Simulation*>& replicas) {
  const int walkers = replicas.front()->record().walkers();
  const Communicator& ranks = replicas.front()->walkers().setting().ranks.across_walkers;
  const auto state = [&](std::size_t k) -> RunState& { return replicas[k]->record().state; };
  std::deque<Rung> rungs;
  for (Simulation* replica : replicas) rungs.emplace_back(*replica);
  std::vector all(replicas.size(), Outcomes(walkers));
  std::vector<double> trips(walkers);
  for (const std::size_t parity : {0U, 1U}) {
    for (std::size_t k = parity; k + 1 < rungs.size(); k += 2) {
      const std::vector<double> accepted =
          ranks.gather_everywhere(offer_swap(rungs[k], rungs[k + 1]));
      for (std::size_t w = 0; w < state(k).headings.size(); ++w) {
        if (accepted[w] > 0) std::swap(state(k).headings[w], state(k + 1).headings[w]);
      }
      all[k][ReplicaSwaps::kSwapAcceptance] = accepted;
      if (k + 2 == rungs.size()) all.back()[ReplicaSwaps::kSwapAcceptance] = accepted;
    }
    turn_at_ends(state(0), state(rungs.size() - 1), trips);
  }
  for (Outcomes& own : all) own[ReplicaSwaps::kRoundTrips] = trips;
  return all;
}

}  // namespace dqmc
