#include "core/results/run_warnings.hpp"

#include "core/measure/window_drift.hpp"
#include "core/results/analysis.hpp"
#include "core/stats/weighted_bins.hpp"

namespace dqmc {

bool is_always_analyzed(const Observable& observable) {
  return observable.axes.empty() || observable.name == kWindowDrift ||
         observable.name == kNetWindowDrift;
}

// Of a copy without the fields and the arrays, which are nearly all of a record.
std::vector<std::string> warnings_of_run(const RunRecord& record, const std::string& name) {
  RunRecord small;
  small.requested = record.requested;
  small.config = record.config;
  small.catalogue = record.catalogue;
  small.observables = record.observables.needed_for(is_always_analyzed);
  small.notes = record.notes;
  RunState& state = small.state;
  static_cast<ChainState&>(state) = record.state;
  state.sweeps_done = record.state.sweeps_done;
  state.diagnostics = record.state.diagnostics;
  state.moments = record.state.moments;
  state.bins = record.state.bins.part(record.observables.offsets_of(small.observables));
  divide_sample_weights(small.observables, mean_sample_weight(small.observables, state.bins),
                        state.bins);
  return analyze({{&small, 1}, {name}}).warnings;
}

}  // namespace dqmc
