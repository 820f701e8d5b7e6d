#include <fmt/ranges.h>

#include <algorithm>

#include "core/base/version.hpp"
#include "core/io/catalogue.hpp"
#include "core/io/lattice_datasets.hpp"
#include "core/io/results_file.hpp"
#include "core/io/state_paths.hpp"
#include "core/io/stored_snapshots.hpp"
#include "core/io/stored_trial.hpp"
#include "core/results/analysis.hpp"
#include "core/stats/jackknife.hpp"
#include "core/stats/weighted_bins.hpp"

namespace dqmc {
namespace {

void write_bin_table(Hdf5Writer& file, const Bins& bins) {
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
}

void write_bins(Hdf5Writer& file, const RunRecord& record, const Bins& bins) {
  const auto write = [&](const Observable& observable, std::span<const double> table,
                         Index length) {
    std::vector<double> own(bins.count() * observable.size());
    for (Index bin = 0; bin < bins.count(); ++bin) {
      std::copy_n(&table[bin * length + observable.offset], observable.size(),
                  &own[bin * observable.size()]);
    }
    file.array("/observables/" + observable.name + "/bins",
               with_leading(bins.count(), observable.shape()), own.data());
  };
  for (const Observable& observable : record.observables.list()) {
    if (!observable.derive) write(observable, bins.all_means(), bins.length());
  }
  const auto is_wanted = [&](const Observable& own) {
    return own.derive && has_stored_bins(record.config, own);
  };
  const ObservableSet needed = record.observables.needed_for(is_wanted);
  const std::vector<double> all =
      completed_bins(needed, bins.part(record.observables.offsets_of(needed)));
  for (const Observable& observable : needed.list()) {
    if (is_wanted(observable)) write(observable, all, needed.length());
  }
}

void write_observables(Hdf5Writer& file, const RunRecord& record, const Bins& bins) {
  write_bin_table(file, bins);
  write_bins(file, record, bins);
  const Estimates estimates =
      bins.count() > 0 ? estimate(record.observables, {{bins}}) : Estimates{};
  for (const Observable& observable : record.observables.list()) {
    const std::string path = "/observables/" + observable.name;
    if (bins.count() > 0) {
      file.array(path + "/mean", observable.shape(), &estimates.mean[observable.offset]);
      file.array(path + "/error", observable.shape(), &estimates.error[observable.offset]);
      if (observable.remainder)
        file.array(path + "/remainder", observable.shape(),
                   &estimates.remainder[observable.offset]);
    } else if (!has_stored_bins(record.config, observable)) {
      file.group(path);
    }
    std::string axes = "bin";
    for (const Axis& axis : observable.axes) axes += "," + axis.name;
    file.attribute(path, "axes", axes);
    file.attribute(path, "definition", observable.definition);
    file.attribute(path, "derived", observable.derive ? 1 : 0);
    file.attribute(path, "sign_weighted", observable.sign_weighted ? 1 : 0);
  }
}

void write_weighted_observables(Hdf5Writer& file, const RunRecord& record) {
  Bins bins = record.state.bins;
  const double weight = mean_sample_weight(record.observables, bins);
  divide_sample_weights(record.observables, weight, bins);
  file.scalar(kMeanWeightPath, weight);
  write_observables(file, record, bins);
}

template <class T>
void write_number(Hdf5Writer& file, const char* path, const T* value) {
  file.scalar(path, *value);
}

template <class T>
void write_number(Hdf5Writer& file, const char* path, StoredNumber::List<T> list) {
  if (!list.values->empty()) file.list(path, *list.values);
}

void write_insertions(Hdf5Writer& file, const std::string& path, const StoredField& field) {
  std::vector<double> rows;
  for (const auto [l, i, j, ii, ij, ji, jj, worm] : field.insertions)
    rows.insert(rows.end(), {1.0 * l, 1.0 * i, 1.0 * j, ii, ij, ji, jj, static_cast<double>(worm)});
  if (!rows.empty())
    file.array(path, {std::ssize(field.insertions), kInsertionNumbers}, rows.data());
}

void write_state(Hdf5Writer& file, const RunRecord& record) {
  const RunState& state = record.state;
  file.scalar("/state/watched/measurements", state.watched.measurements());
  file.array("/state/watched/bins", {state.watched.count(), state.watched.length()},
             state.watched.all_means().data());
  file.scalar("/state/samples/count", state.moments.count);
  ChainState numbers = static_cast<const ChainState&>(state);
  for (const StoredNumber& number : stored_numbers(record.config, numbers))
    std::visit([&](auto place) { write_number(file, number.path, place); }, number.place);
  for_wrap_errors(state.diagnostics,
                  [&](const char* path, auto value) { file.scalar(path, value); });
  for_moment_arrays(state.moments, [&](const char* path, const Shape& shape, const auto& values) {
    file.array(path, shape, values.data());
  });
  for (const StoredField& field : state.fields) {
    std::visit(
        [&](const auto& values) {
          file.array(field_path(state.fields, field), field_shape(record, field), values.data());
        },
        field.values);
    write_insertions(file, insertions_path(state.fields, field), field);
    if (field.is_population()) file.list(lineages_path(state.fields, field), field.lineages);
    const std::vector<std::int64_t> layout = sampler_of(record, field).layout();
    file.array(layout_path(state.fields, field), {field.components, kLayoutNumbers}, layout.data());
  }
}

void write_diagnostics(Hdf5Writer& file, const RunRecord& record) {
  const Config& config = record.config;
  const Diagnostics& diagnostics = record.state.diagnostics;
  for (const ChainPart* part : config.model.sampler->parts()) {
    for (const Figure& figure : part->figures(config.algorithm(), record.state))
      std::visit([&](auto value) { file.scalar(figure.path, value); }, figure.value);
  }
  file.scalar("/diagnostics/mean_wrap_error", diagnostics.mean_wrap_error());
  file.scalar("/diagnostics/stabilization_interval", record.stabilization_interval());
  file.list("/diagnostics/moves/proposed", diagnostics.moves.proposed);
  file.list("/diagnostics/moves/accepted", diagnostics.moves.accepted);
  file.attribute("/diagnostics/moves", "names",
                 fmt::format("{}", fmt::join(config.model.sampler->move_names(), ",")));
}

void write_run(Hdf5Writer& file, const RunRecord& record) {
  const Config& config = record.config;
  file.text("/config", to_yaml(settings_of(config)));
  file.text("/catalogue", catalogue_text(record));
  file.text("/state/requested_config", to_yaml(settings_of(record.requested)));
  file.scalar("/state/sweeps_done", record.state.sweeps_done);
  write_lattice(file, config);
  record.observables.mean_weight() != nullptr ? write_weighted_observables(file, record)
                                              : write_observables(file, record, record.state.bins);
  if (record.steps.empty()) {
    write_state(file, record);
    write_trial(file, config);
    write_snapshots(file, record);
    return write_diagnostics(file, record);
  }
  file.list(kLimitsPath, std::vector{config.limits.dtau ? 1 : 0, config.limits.theta ? 1 : 0});
  for (std::size_t k = 0; k < record.steps.size(); ++k) {
    file.enter(step_path(k));
    write_run(file, record.steps[k]);
  }
  file.enter("");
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

std::vector<char> results_image(const RunRecord& record, const std::string& stamp) {
  const Config& config = record.config;
  Hdf5Writer file;
  write_header(file, "run", record.device);
  file.attribute("/", "seconds", record.seconds);
  file.text("/stamp", stamp);
  if (!config.scan_point.empty()) file.text("/scan_point", config.scan_point);
  if (!config.scan_formulas.empty()) file.text("/scan_formulas", config.scan_formulas);
  file.text("/warnings", fmt::format("{}", fmt::join(analyze(scalars_of(record)).warnings, "\n")));
  write_run(file, record);
  // Far from the first, so that one may outlast any damage.
  file.text("/state/stamp", stamp);
  return file.finish();
}

}  // namespace dqmc
