#include <fmt/ranges.h>

#include <algorithm>
#include <cmath>

#include "core/base/version.hpp"
#include "core/config/stored_config.hpp"
#include "core/io/catalogue.hpp"
#include "core/io/migrations/format1.hpp"
#include "core/io/migrations/format2.hpp"
#include "core/io/migrations/given_squares.hpp"
#include "core/io/results_file.hpp"
#include "core/io/state_paths.hpp"
#include "core/io/stored_snapshots.hpp"
#include "core/io/stored_trial.hpp"
#include "core/results/limits.hpp"
#include "core/stats/mixing.hpp"
#include "core/stats/weighted_bins.hpp"

namespace dqmc {
namespace {

// Of a plain run, or of one step.
class ResultsReader {
 public:
  ResultsReader(const Hdf5Reader& file, std::string name, int version)
      : name_(std::move(name)), file_(file), version_(version) {
    std::vector<std::string> repeated;
    record_.requested = config_at("/state/requested_config", repeated);
    record_.config = config_at("/config", record_.notes);
    keep_given_squares(record_.config);
    read_trial(file_, record_.config);
    record_.state.sweeps_done = file_.scalar<Index>("/state/sweeps_done");
  }

  void read_statistics(const ArrayChoice& chosen) {
    stored_ = version_ == 1 ? format1::catalogue_of(file_, record_)
                            : read_catalogue(file_, record_.config);
    std::ranges::copy(stored_.notes, std::back_inserter(record_.notes));
    if (!stored_.unreadable.empty()) {
      record_.notes.push_back(fmt::format("this dqmc cannot derive {}; use a newer one",
                                          fmt::join(stored_.unreadable, ", ")));
    }
    record_.catalogue = stored_.observables;
    record_.observables = record_.catalogue.needed_for(
        [&](const Observable& own) { return is_always_analyzed(own) || chosen(own.name); });
    read_numbers();
    read_bins();
    read_watched();
    if (version_ == 1) format1::migrate_state(record_);
    if (version_ <= 2) {
      format2::migrate_plan(record_);
      format2::add_notes(record_);
    }
  }

  void read_chain_state() {
    for (const StoredNumber& number : stored_numbers(record_.config, record_.state)) {
      if (version_ >= number.since_format)
        std::visit([&](auto place) { read_number(number.path, place); }, number.place);
    }
    for_wrap_errors(record_.state.diagnostics,
                    [&](const char* path, auto& value) { read_number(path, &value); });
    if (version_ <= 2) format2::migrate_state(record_);
  }

  void read_fields() {
    refuse("state", stored_.unknown_state);
    std::vector<StoredField>& fields = record_.state.fields = record_.config.fields();
    for (StoredField& field : fields) {
      const std::string path = field_path(fields, field);
      if (version_ >= 3) require_layout(layout_path(fields, field), sampler_of(record_, field));
      std::visit(
          [&]<class T>(std::vector<T>& values) {
            values = file_.array<T>(path, field_shape(record_, field));
            const auto is_sound = [](T value) {
              return std::is_integral_v<T> ? std::abs(value) == 1 || std::abs(value) == 2
                                           : std::isfinite(value);
            };
            if (!std::ranges::all_of(values, is_sound)) file_.fail(path, "is damaged");
          },
          field.values);
      read_insertions(insertions_path(fields, field), field);
      if (const std::string own = lineages_path(fields, field); field.is_population())
        field.lineages = file_.array<double>(own, file_.shape(own));
    }
    read_snapshots(file_, record_);
  }

  void restore_weights() {
    if (record_.observables.mean_weight() != nullptr)
      restore_sample_weights(record_.observables, file_.scalar<double>(kMeanWeightPath),
                             record_.state.bins);
  }

  void require_known_observables() const { refuse("observables", stored_.unknown_observables); }

  RunRecord take() { return std::move(record_); }

 private:
  void refuse(const char* kind, const std::vector<std::string>& unknown) const {
    if (unknown.empty()) return;
    throw InputError(fmt::format("{}: only a newer dqmc can go on from this run's {}: {}", name_,
                                 kind, fmt::join(unknown, ", ")));
  }

  Config config_at(const std::string& path, std::vector<std::string>& notes) const {
    const std::string source = name_ + ":" + path;
    const std::string text = file_.text(path);
    Config config = version_ == 1 ? format1::config_of(text, source, notes)
                                  : parse_stored_config(text, source, notes);
    if (version_ <= 2) format2::migrate_config(config);
    return config;
  }

  template <class T>
  void read_number(const char* path, T* value) const {
    *value = file_.scalar<T>(path);
    if (std::is_integral_v<T> ? *value < 0 : std::isnan(*value)) file_.fail(path, "is damaged");
  }
  template <class T>
  void read_number(const char* path, StoredNumber::List<T> list) const {
    if (!file_.has(path)) return;
    const Index length = list.length == list.kOfWalkers ? record_.walkers() : list.length;
    *list.values =
        file_.array<T>(path, list.length == list.kAnyLength ? file_.shape(path) : Shape{length});
  }

  // The same numbers would mean something else in a field of another layout.
  void require_layout(const std::string& path, const Sampler& sampler) const {
    if (file_.array<std::int64_t>(path, file_.shape(path)) == sampler.layout()) return;
    throw InputError(
        fmt::format("{}: {}: this dqmc decouples the model in another way, so it can analyze the "
                    "run but cannot use its fields",
                    name_, path));
  }

  void read_insertions(const std::string& path, StoredField& field) const {
    if (!file_.has(path)) return;
    const Index chains = Index{record_.walkers()} * field.replicas;
    const std::vector<double> rows = file_.array<double>(path, {chains, kInsertionNumbers});
    const auto number = [&](double value, int least, int most) {
      if (!(value >= least && value <= most)) file_.fail(path, "is damaged");
      return static_cast<int>(value);
    };
    const int last_mode = record_.config.fermions().modes() - 1;
    for (Index k = 0; k < std::ssize(rows); k += kInsertionNumbers) {
      const double* row = &rows[k];
      field.insertions.push_back(
          {number(row[0], Insertion::kNowhere, record_.config.time.ltrot),
           number(row[1], 0, last_mode), number(row[2], 0, last_mode), row[3], row[4], row[5],
           row[6], static_cast<Worm>(number(row[7], 0, static_cast<int>(Worm::kParity)))});
    }
  }

  void read_numbers() {
    RunState& state = record_.state;
    state.moments = SampleMoments(record_.observables.scalars().measured_length());
    for_moment_arrays(state.moments, [&](const char* path, const Shape& shape, auto& values) {
      values = file_.array<double>(path, shape);
    });
    read_number("/state/sweeps_done", &state.sweeps_done);
    read_number("/state/samples/count", &state.moments.count);
    read_chain_state();
    const auto counts = [&](const std::string& name, Index length) {
      return file_.array<std::int64_t>("/diagnostics/" + name, {length});
    };
    const Index kinds = std::ssize(record_.config.model.sampler->move_names());
    state.diagnostics.moves = {counts("moves/proposed", kinds), counts("moves/accepted", kinds)};
  }

  void read_bins() {
    const Index measurements = record_.measurements();
    const Index length = record_.observables.measured_length();
    const Index count = Bins::count_after(record_.walkers(), stored_.most_rows, measurements);
    if (file_.shape("/bins/samples") != Shape{count})
      file_.fail("/bins/samples", "does not fit the sweeps done");
    std::vector<double> means(count * length);
    for (const Observable& observable : record_.observables.list()) {
      if (observable.derive) continue;
      const auto own = file_.array<double>("/observables/" + observable.name + "/bins",
                                           with_leading(count, observable.shape()));
      for (Index bin = 0; bin < count; ++bin) {
        std::copy_n(&own[bin * observable.size()], observable.size(),
                    &means[bin * length + observable.offset]);
      }
    }
    record_.state.bins = {record_.walkers(), length, stored_.most_rows, measurements,
                          std::move(means)};
  }

  // They begin anew if this program would watch other observables.
  void read_watched() {
    const Index length = record_.catalogue.summary().measured_length();
    Bins& watched = record_.state.watched = bins_for_mixing(record_.walkers(), length);
    if (version_ < 3) return;
    Index measurements = 0;
    read_number("/state/watched/measurements", &measurements);
    const Shape shape{Bins::count_after(record_.walkers(), watched.most_rows(), measurements),
                      length};
    if (file_.shape("/state/watched/bins") == shape)
      watched = bins_for_mixing(record_.walkers(), length, measurements,
                                file_.array<double>("/state/watched/bins", shape));
  }

  std::string name_;
  const Hdf5Reader& file_;
  int version_;
  StoredCatalogue stored_;
  RunRecord record_;
};

int version_of(const Hdf5Reader& file, const std::string& name) {
  if (!file.has("state") || !file.has("observables"))
    throw NotResults(name + ": this is not the results file of a dqmc run");
  const int version = file.attribute<int>("format_version");
  if (version >= 1 && version <= kFormatVersion) return version;
  throw InputError(
      fmt::format("{}: format_version: is {}, and this dqmc reads 1 to {}; use a newer one", name,
                  version, kFormatVersion));
}

enum class Verified : bool { kNo, kYes };

// A limit is found again from its steps, so that it has this program's formulas.
RunRecord read_run(const std::filesystem::path& path, Verified verified,
                   const std::function<void(ResultsReader&)>& read) {
  Hdf5Reader file(path);
  const int version = version_of(file, path.string());
  if (verified == Verified::kYes) file.verify();
  const std::string scan_point = file.has("scan_point") ? file.text("/scan_point") : "";
  const auto read_one = [&](double share_of_time) {
    ResultsReader reader(file, path.string(), version);
    read(reader);
    RunRecord record = reader.take();
    record.config.scan_point = scan_point;
    record.seconds = share_of_time * file.attribute<double>("seconds");
    return record;
  };
  if (!file.has("steps")) return read_one(1);
  RunRecord limit;
  const std::vector<int> flags = file.array<int>(kLimitsPath, {2});
  limit.config.limits = {flags[0] != 0, flags[1] != 0};
  const int count = limit.config.limits.main_steps() + (limit.config.limits.theta ? 1 : 0);
  for (int k = 0; k < count; ++k) {
    file.enter(step_path(k));
    const Bins& bins = limit.steps.emplace_back(read_one(1.0 / count)).state.bins;
    if (bins.count() != limit.steps.front().state.bins.count())
      file.fail("/bins", "does not fit the first step's");
  }
  take_limit(limit);
  return limit;
}

}  // namespace

RunRecord read_checkpoint(const std::filesystem::path& path) {
  return read_run(path, Verified::kYes, [](ResultsReader& reader) {
    reader.read_statistics([](const std::string&) { return true; });
    reader.require_known_observables();
    reader.restore_weights();
    reader.read_fields();
  });
}

RunRecord read_results(const std::filesystem::path& path, const ArrayChoice& chosen,
                       WithField with_field) {
  return read_run(path, Verified::kYes, [&](ResultsReader& reader) {
    reader.read_statistics(chosen);
    if (with_field == WithField::kYes) reader.read_fields();
  });
}

RunRecord read_configs(const std::filesystem::path& path) {
  return read_run(path, Verified::kNo, [](ResultsReader& reader) { reader.read_chain_state(); });
}

}  // namespace dqmc
