#include "core/io/saved_fields.hpp"

#include <fmt/format.h>

#include "core/io/output_file.hpp"
#include "core/io/permissions.hpp"
#include "core/io/results_file.hpp"
#include "core/io/state_paths.hpp"

namespace dqmc {
namespace {

constexpr std::string_view kFieldFilePrefix = "sweep_";

// Each with the sweeps of its first field.
std::map<Index, std::filesystem::path> field_files(const std::filesystem::path& folder) {
  std::map<Index, std::filesystem::path> files;
  std::error_code absent;
  for (const auto& entry : std::filesystem::directory_iterator(folder, absent)) {
    const std::filesystem::path& path = entry.path();
    const std::string stem = path.stem().string();
    if (path.extension() != ".h5" || !stem.starts_with(kFieldFilePrefix)) continue;
    if (const auto sweeps = parse_number(stem.substr(kFieldFilePrefix.size())))
      files.emplace(*sweeps, path);
  }
  return files;
}

// What tells a run's fields from those of another run that had its name.
std::string run_identity(const RunRecord& record) {
  const Config& config = record.config;
  return fmt::format("{}sampler {}, seed {}, walkers {}, warm-up {}\n", to_text(physics_of(config)),
                     config.sampler.type, config.run.seed, record.walkers(), config.run.warmup);
}

}  // namespace

FieldWriter::FieldWriter(const std::filesystem::path& results, const RunRecord& record)
    : results_(results),
      folder_(OutputFile::fields(results)),
      record_(record),
      held_(record.config.model.sampler->field().values) {}

void FieldWriter::add(const StoredField::Values& values, const std::vector<SampleWeight>& weights) {
  sweeps_.push_back(record_.state.sweeps_done);
  std::ranges::transform(weights, std::back_inserter(weights_), &SampleWeight::size);
  std::ranges::transform(weights, std::back_inserter(signs_), &SampleWeight::sign);
  const auto bytes = std::visit(
      [&]<class T>(std::vector<T>& held) {
        const auto& own = std::get<std::vector<T>>(values);
        held.insert(held.end(), own.begin(), own.end());
        return held.size() * sizeof(T);
      },
      held_);
  if (static_cast<double>(bytes) >= kBufferBytes) flush();
}

void FieldWriter::flush() {
  if (sweeps_.empty()) return;
  Hdf5Writer file;
  write_header(file, "fields", record_.device);
  file.text("/config", to_yaml(settings_of(record_.config)));
  file.text("/run", run_identity(record_));
  file.list("/sweeps", sweeps_);
  const Shape samples{std::ssize(sweeps_), record_.walkers()};
  file.array("/weights", samples, weights_.data());
  file.array("/signs", samples, signs_.data());
  std::visit(
      [&](auto& held) {
        file.array(
            "/fields",
            with_leading(std::ssize(sweeps_), field_shape(record_, record_.state.fields.front())),
            held.data());
        held.clear();
      },
      held_);
  if (std::filesystem::create_directory(folder_)) follow_permissions(results_, folder_);
  OutputFile(folder_ / fmt::format("{}{:010}.h5", kFieldFilePrefix, sweeps_.front()), results_)
      .replace(file.finish());
  sweeps_.clear();
  weights_.clear();
  signs_.clear();
}

void FieldWriter::prune() const {
  for (const auto& [first, path] : field_files(folder_)) {
    if (first <= record_.config.run.warmup || first > record_.state.sweeps_done)
      std::filesystem::remove(path);
  }
}

FieldReader::FieldReader(const std::filesystem::path& results, const RunRecord& source, Index done)
    : shape_(field_shape(source, source.config.model.sampler->field())),
      values_(source.config.model.sampler->field().values) {
  const std::filesystem::path folder = OutputFile::fields(results);
  const std::string identity = run_identity(source);
  for (const auto& [first, path] : field_files(folder)) {
    const Hdf5Reader file(path);
    if (file.text("/run") != identity) continue;
    const auto sweeps = file.array<std::int64_t>("/sweeps", file.shape("/sweeps"));
    for (Index row = 0; row < std::ssize(sweeps); ++row)
      places_[sweeps[row]] = {path, row, std::ssize(sweeps)};
  }
  const Index every = source.config.run.save_fields;
  for (Index sweeps = done + every; sweeps <= source.state.sweeps_done; sweeps += every) {
    if (places_.contains(sweeps)) continue;
    throw InputError(
        fmt::format("{}: lacks the field after sweep {} of {}; keep this folder beside that file",
                    folder.string(), sweeps, results.string()));
  }
}

StoredField::Values FieldReader::after(Index sweeps) {
  const Place& place = places_.at(sweeps);
  return std::visit(
      [&]<class T>(std::vector<T>& values) -> StoredField::Values {
        if (place.file != open_file_) {
          const Hdf5Reader file(place.file);
          file.verify();
          values = file.array<T>("/fields", with_leading(place.rows, shape_));
          open_file_ = place.file;
        }
        const Index length = std::ssize(values) / place.rows;
        return std::vector<T>(values.begin() + place.row * length,
                              values.begin() + (place.row + 1) * length);
      },
      values_);
}

}  // namespace dqmc
