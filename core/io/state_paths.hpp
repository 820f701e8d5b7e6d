// Where a run's state lies in its file, for the writer and the reader alike.
#pragma once

#include "core/io/hdf5.hpp"
#include "core/results/run_record.hpp"

namespace dqmc {

constexpr const char* kMeanWeightPath = "/state/bridge/mean_weight";

constexpr const char* kRemainderPath = "/diagnostics/projection_remainder";
constexpr const char* kEnoughThetaPath = "/diagnostics/enough_theta";

inline Shape with_leading(Index length, Shape shape) {
  shape.insert(shape.begin(), length);
  return shape;
}

inline std::string field_path(const std::vector<Field>& fields, const Field& field) {
  return &field == &fields.front() ? "/state/field" : "/state/fields/" + field.name;
}

inline Shape field_shape(const RunRecord& record, const Field& field) {
  return {Index{record.walkers()} * field.replicas, record.config.time.ltrot, field.components};
}

// Calls visit(path, member) for each single number of the chains' state.
template <class Visit>
void for_state_numbers(const Config& config, ChainState& state, const Visit& visit) {
  visit("/diagnostics/largest_wrap_error", state.diagnostics.largest_wrap_error);
  visit("/diagnostics/wrap_error_sum", state.diagnostics.wrap_error_sum);
  visit("/diagnostics/wrap_errors", state.diagnostics.wrap_errors);
  if (auto& tuner = state.tuning.density; config.tunes_density()) {
    visit("/state/density_tuner/mu", tuner.mu);
    visit("/state/density_tuner/weight_sum", tuner.weight_sum);
    visit("/state/density_tuner/mu_sum", tuner.mu_sum);
    visit("/state/density_tuner/mu_squared_sum", tuner.mu_squared_sum);
    visit("/state/density_tuner/density_sum", tuner.density_sum);
    visit("/state/density_tuner/number_squared_sum", tuner.number_squared_sum);
  }
  if (config.measure.bridge && config.model.sampler->keeps_green()) {
    visit(kLogSharePath, state.tuning.bridge.log_share);
    visit("/state/bridge/sum", state.tuning.bridge.sum);
    visit("/state/bridge/sweeps", state.tuning.bridge.sweeps);
  }
  if (!config.time.is_thermal()) {
    visit(kRemainderPath, state.tuning.remainder.energy);
    visit(kEnoughThetaPath, state.tuning.remainder.enough_theta);
  }
  for (const ChainPart* part : config.model.sampler->parts()) {
    for (const StoredNumber& number : part->stored(state))
      std::visit([&](auto* place) { visit(number.path, *place); }, number.place);
  }
}

template <class Moments, class Visit>
void for_moment_arrays(Moments& moments, const Visit& visit) {
  const Index length = moments.length();
  visit("/state/samples/mean", Shape{length}, moments.mean);
  visit("/state/samples/scatter", Shape{length, length}, moments.scatter);
  visit("/state/samples/extremes", Shape{length, 2, SampleMoments::kExtremes}, moments.extremes);
}

}  // namespace dqmc
