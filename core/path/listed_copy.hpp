// Copies between arrays that have a row for each walker.
#pragma once

#include <cstdint>

#include "core/backend/buffer.hpp"

namespace dqmc {

template <class T>
struct WalkerRows {
  T* data;
  Index stride;
  const int* list = nullptr;  // null for 0, 1, 2, …

  [[nodiscard]] DQMC_HOST_DEVICE T* row(Index k) const {
    return data + (list != nullptr ? list[k] : k) * stride;
  }
};

// One team for each part of each row.
template <class T>
struct CopyListedRows {
  static constexpr Index kLongestPart = 8192;

  WalkerRows<T> from;
  WalkerRows<T> to;
  Index length;

  [[nodiscard]] DQMC_HOST_DEVICE Index parts() const { return ceil_div(length, kLongestPart); }

  template <class Team>
  DQMC_KERNEL void operator()(const Team& team, Index item, void* /*scratch*/) const {
    const Index first = item % parts() * kLongestPart;
    const T* source = from.row(item / parts()) + first;
    T* target = to.row(item / parts()) + first;
    team.each(length - first < kLongestPart ? length - first : kLongestPart,
              [&](Index k) { target[k] = source[k]; });
  }
};

// Moves each walker's later slices to the front. One element for each walker and component.
struct DropFirstSlices {
  WalkerRows<std::int8_t> fields;
  int components;
  int dropped;
  int kept;

  DQMC_KERNEL void operator()(Index k) const {
    std::int8_t* line = fields.row(k / components) + k % components;
    for (Index l = 0; l < kept; ++l) line[l * components] = line[(l + dropped) * components];
  }
};

// The numbers of some rows, on the host.
using Slots = std::span<const int>;

class ListedCopy {
 public:
  explicit ListedCopy(Backend& backend) : backend_(backend), from_(backend, 0), to_(backend, 0) {}

  // An empty list stands for as many rows from 0 on as the other has. No row may be both read and
  // written.
  template <class T>
  void operator()(WalkerRows<T> from, Slots from_slots, WalkerRows<T> to, Slots to_slots,
                  Index length) {
    from.list = on_device(from_slots, from_);
    to.list = on_device(to_slots, to_);
    const CopyListedRows<T> kernel{from, to, length};
    backend_.for_teams(
        {std::max(std::ssize(from_slots), std::ssize(to_slots)) * kernel.parts(), length}, kernel);
  }

 private:
  const int* on_device(Slots slots, Buffer<int>& list) {
    if (slots.empty()) return nullptr;
    if (list.size() < std::ssize(slots)) list.resize(2 * std::ssize(slots));
    backend_.copy(list.data(), slots.data(), slots.size_bytes());
    return list.data();
  }

  Backend& backend_;
  Buffer<int> from_;
  Buffer<int> to_;
};

}  // namespace dqmc
