#include "core/io/stored_snapshots.hpp"

#include <algorithm>

namespace dqmc {
namespace {

Shape shape_of_snapshots(const RunRecord& record, Index count) {
  return {count, record.config.fermions().flavors(), record.config.lattice.ndim};
}

}  // namespace

// A weight's size and sign are for users; their product, as it was, is for a resume.
void write_snapshots(Hdf5Writer& file, const RunRecord& record) {
  const SnapshotAlbum& album = record.state.snapshots;
  if (album.labels.empty()) return;
  const auto write = [&](const char* path, const auto& value_of) {
    std::vector<decltype(value_of(SnapshotLabel{}))> values(album.labels.size());
    std::ranges::transform(album.labels, values.begin(), value_of);
    file.list(path, values);
  };
  file.array("/snapshots/occupations", shape_of_snapshots(record, std::ssize(album.labels)),
             album.occupations.data());
  write("/snapshots/weights", [](const SnapshotLabel& own) { return magnitude(own.weight); });
  write("/snapshots/signs",
        [](const SnapshotLabel& own) { return (1 / magnitude(own.weight)) * own.weight; });
  write("/snapshots/walkers", [](const SnapshotLabel& own) { return own.walker; });
  write("/snapshots/measurements", [](const SnapshotLabel& own) { return own.measurement; });
  write("/state/snapshots/weights", [](const SnapshotLabel& own) { return own.weight; });
  file.scalar("/state/snapshots/stride", album.stride);
}

void read_snapshots(const Hdf5Reader& file, RunRecord& record) {
  if (!file.has("snapshots")) return;
  SnapshotAlbum& album = record.state.snapshots;
  const Shape shape = file.shape("/snapshots/walkers");
  const auto walkers = file.array<std::int64_t>("/snapshots/walkers", shape);
  const auto measurements = file.array<std::int64_t>("/snapshots/measurements", shape);
  const auto weights = file.array<Complex>("/state/snapshots/weights", shape);
  for (std::size_t k = 0; k < walkers.size(); ++k)
    album.labels.push_back({weights[k], walkers[k], measurements[k]});
  album.occupations = file.array<std::int8_t>("/snapshots/occupations",
                                              shape_of_snapshots(record, std::ssize(walkers)));
  album.stride = file.scalar<std::int64_t>("/state/snapshots/stride");
  if (album.stride < 1) file.fail("/state/snapshots/stride", "is damaged");
}

}  // namespace dqmc
