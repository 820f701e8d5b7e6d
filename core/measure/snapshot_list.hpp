#pragma once

#include <cstdint>
#include <vector>

#include "core/base/scalar.hpp"

namespace dqmc {

struct SnapshotLabel {
  Complex weight;  // with its sign
  std::int64_t walker;
  std::int64_t measurement = 0;
};

struct Snapshots {
  std::vector<SnapshotLabel> labels;
  std::vector<std::int8_t> occupations;  // [snapshots, flavours, sites]
};

// Those of a run. It keeps every `stride`-th measurement's, which doubles whenever they get too
// many.
struct SnapshotAlbum : Snapshots {
  static constexpr double kMostBytes = 16e6;

  std::int64_t stride = 1;

  // Those of no weight are left out.
  void add(Index measurement, const Snapshots& taken);

 private:
  void append(const Snapshots& others);
};

}  // namespace dqmc
