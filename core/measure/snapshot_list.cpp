#include "core/measure/snapshot_list.hpp"

#include <utility>

namespace dqmc {

void SnapshotAlbum::append(const Snapshots& others) {
  for (Index k = 0; const SnapshotLabel& label : others.labels) {
    const Index modes = std::ssize(others.occupations) / std::ssize(others.labels);
    const auto first = others.occupations.begin() + k++ * modes;
    if (label.measurement % stride != 0 || abs2(label.weight) == 0) continue;
    labels.push_back(label);
    occupations.insert(occupations.end(), first, first + modes);
  }
}

void SnapshotAlbum::add(Index measurement, const Snapshots& taken) {
  Snapshots numbered = taken;
  for (SnapshotLabel& label : numbered.labels) label.measurement = measurement;
  append(numbered);
  while (static_cast<double>(occupations.size() + labels.size() * sizeof(SnapshotLabel)) >
             kMostBytes &&
         labels.back().measurement > 0) {
    stride *= 2;
    append({std::exchange(labels, {}), std::exchange(occupations, {})});
  }
}

}  // namespace dqmc
