// A field is its values, an action that knows no fermions, and a coupling that writes its factors
// into their slices. The weight of all fields is e^−S times that of the fermions.
#pragma once

#include <cstddef>
#include <vector>

#include "core/base/random.hpp"
#include "core/fermion/fermions.hpp"
#include "core/parallel/time_split.hpp"

namespace dqmc {

// For whom a field is made. The fermions must outlive it.
struct FieldSetting {
  Backend& backend;
  const Fermions& fermions;
  int walkers;
  Communicator along_time;

  [[nodiscard]] TimeSplit time() const { return {fermions.time.ltrot, along_time}; }
};

// Memory of the device that holds equally much for each walker.
struct WalkerArray {
  template <class T>
  explicit WalkerArray(Buffer<T>& buffer)
      : data(reinterpret_cast<std::byte*>(buffer.data())),
        bytes(buffer.size() * Index{sizeof(T)}) {}

  std::byte* data;
  Index bytes;  // of all
};

// The values of a batch of walkers on the device, as [walkers, this rank's slices, components].
class Field {
 public:
  virtual ~Field() = default;

  virtual void draw_start(RandomStream random) = 0;
  // S of each walker.
  virtual std::vector<double> action() = 0;
  // Whoever writes to it calls note_change().
  virtual WalkerArray array() = 0;

  // The version tells a weight that the factors it has are stale.
  void note_change() { ++version_; }
  [[nodiscard]] std::uint64_t version() const { return version_; }

 private:
  std::uint64_t version_ = 1;
};

}  // namespace dqmc
