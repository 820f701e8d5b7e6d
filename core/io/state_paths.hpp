// Where a run's state lies in its file, for the writer and the reader alike.
#pragma once

#include "core/io/hdf5.hpp"
#include "core/results/run_record.hpp"

namespace dqmc {

constexpr const char* kMeanWeightPath = "/state/bridge/mean_weight";
// Two flags: whether a run takes the limit of dτ, and of θ. Each step is laid out as a whole file
// is.
constexpr const char* kLimitsPath = "/steps/limits";
inline std::string step_path(std::size_t number) { return "/steps/" + std::to_string(number); }

inline Shape with_leading(Index length, Shape shape) {
  shape.insert(shape.begin(), length);
  return shape;
}

inline std::string field_path(const std::vector<StoredField>& fields, const StoredField& field) {
  return &field == &fields.front() ? "/state/field" : "/state/fields/" + field.name;
}

inline Shape field_shape(const RunRecord& record, const StoredField& field) {
  return {Index{record.walkers()} * field.replicas, field.slices(record.config.time.ltrot),
          field.components};
}

// A row for each chain: the slice or −1, the two modes, the four elements of the factor, and the
// kind of worm.
constexpr Index kInsertionNumbers = 8;
inline std::string insertions_path(const std::vector<StoredField>& fields,
                                   const StoredField& field) {
  return field_path(fields, field) + "_insertions";
}

inline std::string lineages_path(const std::vector<StoredField>& fields, const StoredField& field) {
  return field_path(fields, field) + "_lineages";
}

// Sampler::layout()
constexpr Index kLayoutNumbers = 4;
inline std::string layout_path(const std::vector<StoredField>& fields, const StoredField& field) {
  return field_path(fields, field) + "_layout";
}
inline const Sampler& sampler_of(const RunRecord& record, const StoredField& field) {
  const Model& model = record.config.model;
  const Index number = &field - record.state.fields.data();
  return number == 0 ? *model.sampler : *model.companions.list[number - 1].sampler;
}

// Calls visit(path, member) for each of the diagnostics' single numbers.
template <class Counts, class Visit>
void for_wrap_errors(Counts& diagnostics, const Visit& visit) {
  visit("/diagnostics/largest_wrap_error", diagnostics.largest_wrap_error);
  visit("/diagnostics/wrap_error_sum", diagnostics.wrap_error_sum);
  visit("/diagnostics/wrap_errors", diagnostics.wrap_errors);
}

template <class Moments, class Visit>
void for_moment_arrays(Moments& moments, const Visit& visit) {
  const Index length = moments.length();
  visit("/state/samples/mean", Shape{length}, moments.mean);
  visit("/state/samples/scatter", Shape{length, length}, moments.scatter);
  visit("/state/samples/extremes", Shape{length, 2, SampleMoments::kExtremes}, moments.extremes);
}

}  // namespace dqmc
