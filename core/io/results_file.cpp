#include "core/io/results_file.hpp"

#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/base/version.hpp"
#include "core/io/lattice_datasets.hpp"
#include "core/sampler/global_moves.hpp"
#include "core/stats/jackknife.hpp"

namespace dqmc {
namespace {

Shape with_leading(Index length, Shape shape) {
  shape.insert(shape.begin(), length);
  return shape;
}

Shape field_shape(const RunRecord& record) {
  const Config& config = record.config;
  return {record.walkers(), config.time.ltrot, config.field_components()};
}

void write_observables(Hdf5Writer& file, const ObservableSet& observables, const Bins& bins) {
  std::vector<std::int64_t> samples(bins.count());
  std::vector<std::int64_t> group(bins.count());
  std::vector<std::int64_t> first(bins.count());
  for (Index bin = 0; bin < bins.count(); ++bin) {
    samples[bin] = bins.samples(bin);
    group[bin] = bin % bins.groups();
    first[bin] = bin / bins.groups() * bins.width();
  }
  file.list("/bins/samples", samples);
  file.list("/bins/group", group);
  file.list("/bins/first_measurement", first);

  const std::vector<double> all = completed_bins(observables, bins);
  const Estimates estimates = bins.count() > 0 ? estimate(observables, {{bins}}) : Estimates{};
  for (const Observable& observable : observables.list()) {
    const std::string path = "/observables/" + observable.name;
    std::vector<double> own(bins.count() * observable.size());
    for (Index bin = 0; bin < bins.count(); ++bin) {
      std::copy_n(&all[bin * observables.length() + observable.offset], observable.size(),
                  &own[bin * observable.size()]);
    }
    file.array(path + "/bins", with_leading(bins.count(), observable.shape()), own.data());
    if (bins.count() > 0) {
      file.array(path + "/mean", observable.shape(), &estimates.mean[observable.offset]);
      file.array(path + "/error", observable.shape(), &estimates.error[observable.offset]);
    }
    std::string axes = "bin";
    for (const Axis& axis : observable.axes) axes += "," + axis.name;
    file.attribute(path, "axes", axes);
    file.attribute(path, "definition", observable.definition);
    file.attribute(path, "derived", observable.derive ? 1 : 0);
    file.attribute(path, "sign_weighted", is_sampler_statistic(observable.name) ? 0 : 1);
  }
}

// Calls visit(path, member) for each single number of the state.
template <class State, class Visit>
void for_state_numbers(const Config& config, State& state, const Visit& visit) {
  visit("/state/sweeps_done", state.sweeps_done);
  visit("/diagnostics/largest_wrap_error", state.diagnostics.largest_wrap_error);
  visit("/diagnostics/wrap_error_sum", state.diagnostics.wrap_error_sum);
  visit("/diagnostics/wrap_errors", state.diagnostics.wrap_errors);
  visit("/state/samples/count", state.moments.count);
  if (auto& tuner = state.tuning.density; config.tunes_density()) {
    visit("/state/density_tuner/mu", tuner.mu);
    visit("/state/density_tuner/weight_sum", tuner.weight_sum);
    visit("/state/density_tuner/mu_sum", tuner.mu_sum);
    visit("/state/density_tuner/mu_squared_sum", tuner.mu_squared_sum);
    visit("/state/density_tuner/density_sum", tuner.density_sum);
    visit("/state/density_tuner/number_squared_sum", tuner.number_squared_sum);
  }
  if (!config.uses_hmc()) {
    visit("/state/log_wrap_growth", state.tuning.interval.log_growth);
    visit("/diagnostics/jacobi_fallbacks", state.diagnostics.jacobi_fallbacks);
    return;
  }
  visit("/state/log_step", state.tuning.step.log_step);
  visit("/state/log_step_sum", state.tuning.step.log_step_sum);
  visit("/diagnostics/trajectories", state.diagnostics.trajectories);
  visit("/diagnostics/abandoned_trajectories", state.diagnostics.abandoned);
  visit("/diagnostics/negative_determinants", state.diagnostics.negative_determinants);
}

template <class Moments, class Visit>
void for_moment_arrays(Moments& moments, const Visit& visit) {
  const Index length = moments.length();
  visit("/state/samples/mean", Shape{length}, moments.mean);
  visit("/state/samples/scatter", Shape{length, length}, moments.scatter);
  visit("/state/samples/extremes", Shape{length, 2, SampleMoments::kExtremes}, moments.extremes);
}

void read_field(const Hdf5Reader& file, RunRecord& record) {
  const char* path = "/state/field";
  RunState& state = record.state;
  if (record.config.uses_hmc()) {
    state.field = file.array<double>(path, field_shape(record));
  } else {
    state.ising = file.array<std::int8_t>(path, field_shape(record));
  }
  if (!std::ranges::all_of(state.field, [](double angle) { return std::isfinite(angle); }) ||
      !std::ranges::all_of(state.ising, [](int value) { return std::abs(value) == 1; })) {
    file.fail(path, "is damaged");
  }
}

Bins read_bins(const Hdf5Reader& file, const RunRecord& record) {
  const ObservableSet observables = observables_of(record.config);
  const Index measurements = record.measurements();
  const Index length = observables.measured_length();
  const Bins::Resolution resolution = Bins::resolution_for(length);
  const Index count = Bins::count_after(record.walkers(), resolution, measurements);
  if (file.shape("/bins/samples") != Shape{count})
    file.fail("/bins/samples", "does not fit the sweeps done");
  std::vector<double> means(count * length);
  for (const Observable& observable : observables.list()) {
    if (observable.derive) continue;
    const auto own = file.array<double>("/observables/" + observable.name + "/bins",
                                        with_leading(count, observable.shape()));
    for (Index bin = 0; bin < count; ++bin) {
      std::copy_n(&own[bin * observable.size()], observable.size(),
                  &means[bin * length + observable.offset]);
    }
  }
  return {record.walkers(), length, resolution, measurements, std::move(means)};
}

void check_header(const Hdf5Reader& file, const std::filesystem::path& path) {
  if (!file.has("state") || !file.has("observables")) {
    throw NotResults(path.string() + ": this is not the results file of a dqmc run");
  }
  if (const int version = file.attribute<int>("format_version"); version != kFormatVersion) {
    throw InputError(
        fmt::format("{}: format_version: is {}, and this dqmc reads {}; use a newer one",
                    path.string(), version, kFormatVersion));
  }
}

}  // namespace

void write_header(Hdf5Writer& file, const std::string& content, const std::string& device) {
  file.attribute("/", "format_version", kFormatVersion);
  file.attribute("/", "program", std::string("dqmc"));
  file.attribute("/", "program_version", std::string(kProgramVersion));
  file.attribute("/", "program_commit", std::string(kCommit));
  file.attribute("/", "content", content);
  file.attribute("/", "device", device);
}

std::vector<char> results_image(const RunRecord& record) {
  const Config& config = record.config;
  const RunState& state = record.state;
  Hdf5Writer file;
  write_header(file, "run", record.device);
  file.attribute("/", "seconds", record.seconds);
  file.text("/config", to_yaml(settings_of(config)));
  file.text("/state/requested_config", to_yaml(settings_of(record.requested)));
  if (!config.scan_point.empty()) file.text("/scan_point", config.scan_point);
  write_lattice(file, config);
  write_observables(file, observables_of(config), state.bins);

  for_state_numbers(config, state,
                    [&](const char* path, const auto& value) { file.scalar(path, value); });
  for_moment_arrays(state.moments, [&](const char* path, const Shape& shape, const auto& values) {
    file.array(path, shape, values.data());
  });
  if (config.uses_hmc()) {
    file.array("/state/field", field_shape(record), state.field.data());
    const Schedule schedule = state.tuning.step.schedule(config.sampler);
    file.scalar("/diagnostics/hmc_steps", schedule.steps);
    file.scalar("/diagnostics/hmc_step", schedule.step);
  } else {
    file.array("/state/field", field_shape(record), state.ising.data());
  }
  file.scalar("/diagnostics/mean_wrap_error", state.diagnostics.mean_wrap_error());
  file.scalar("/diagnostics/stabilization_interval", record.stabilization_interval());
  file.list("/diagnostics/moves/proposed", state.diagnostics.moves.proposed);
  file.list("/diagnostics/moves/accepted", state.diagnostics.moves.accepted);
  file.attribute("/diagnostics/moves", "names",
                 fmt::format("{}", fmt::join(move_names(config), ",")));
  return file.finish();
}

RunRecord read_results(const std::filesystem::path& path, WithField with_field) {
  const Hdf5Reader file(path);
  check_header(file, path);
  file.verify();
  const auto config_at = [&](const std::string& name) {
    return parse_config(file.text(name), path.string() + ":" + name);
  };
  RunRecord record{config_at("/state/requested_config"), config_at("/config"), "",
                   file.attribute<double>("seconds")};
  if (file.has("scan_point")) record.config.scan_point = file.text("/scan_point");
  RunState& state = record.state;
  state.moments = SampleMoments(observables_of(record.config).scalars().measured_length());
  for_moment_arrays(state.moments, [&](const char* name, const Shape& shape, auto& values) {
    values = file.array<double>(name, shape);
  });
  for_state_numbers(record.config, state, [&]<class T>(const char* name, T& value) {
    value = file.scalar<T>(name);
    if (std::is_integral_v<T> ? value < 0 : std::isnan(value)) file.fail(name, "is damaged");
  });
  const Shape kinds{std::ssize(move_names(record.config))};
  state.diagnostics.moves = {file.array<std::int64_t>("/diagnostics/moves/proposed", kinds),
                             file.array<std::int64_t>("/diagnostics/moves/accepted", kinds)};
  state.bins = read_bins(file, record);
  if (with_field == WithField::kYes) read_field(file, record);
  return record;
}

}  // namespace dqmc
