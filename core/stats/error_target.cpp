#include "core/stats/error_target.hpp"

#include <bit>
#include <cmath>

namespace dqmc {
namespace {

// Four times for each doubling. Looking more often would favour errors that are small by chance.
bool is_time_to_look(Index measurements) {
  constexpr Index kFirst = 16;
  const auto count = static_cast<std::uint64_t>(measurements);
  return measurements >= kFirst && count % (std::bit_floor(count) / 4) == 0;
}

}  // namespace

std::vector<std::string> missed_targets(const Config& config, const ObservableSet& observables,
                                        const Estimates& estimates) {
  std::vector<std::string> missed;
  for (const auto& [name, target] : config.run.target_error) {
    const Observable* observable = observables.find(name);
    if (observable == nullptr) continue;
    const double scale = target.in_percent ? std::abs(estimates.mean[observable->offset]) / 100 : 1;
    if (!(estimates.error[observable->offset] <= target.size * scale)) missed.push_back(name);
  }
  return missed;
}

bool is_finished(const RunRecord& record) {
  const Config& config = record.config;
  if (record.state.sweeps_done >= record.planned_sweeps()) return true;
  if (config.run.target_error.empty() || record.sweeps_after_warmup() % config.measure.every != 0 ||
      !is_time_to_look(record.measurements())) {
    return false;
  }
  const ObservableSet observables = observables_of(config);
  const Estimates estimates = estimate(observables, {{record.state.bins}});
  return estimates.has_enough_samples() && missed_targets(config, observables, estimates).empty();
}

}  // namespace dqmc
