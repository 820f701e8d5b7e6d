#include "core/parallel/halo.hpp"

#include "core/backend/vector_kernels.hpp"

namespace dqmc {

Halo::Halo(Backend& backend, const TimeSplit& time, Index lines, Index width)
    : backend_(backend),
      time_(time),
      width_(width),
      sent_(backend, lines * width),
      ghost_(backend, time.is_split() ? sent_.size() : 0) {
  if (time.is_split() && !backend.uses_host_memory() &&
      !time.ranks.transport()->reads_device_memory()) {
    pinned_ = backend.allocate_pinned(2 * sent_.size() * sizeof(double));
  }
}

const double* Halo::fetch(Neighbour side, const double* array,
                          const std::function<void()>& meanwhile) {
  const int slices = time_.slices().count;
  const double* boundary = array + (side == Neighbour::kEarlier ? slices - 1 : 0) * width_;
  backend_.for_elements(sent_.size(),
                        CopyLines{width_, boundary, slices * width_, sent_.data(), width_});
  if (!time_.is_split()) {
    meanwhile();
    return sent_.data();
  }

  const std::size_t bytes = sent_.size() * sizeof(double);
  auto* sent = reinterpret_cast<std::byte*>(sent_.data());
  auto* ghost = reinterpret_cast<std::byte*>(ghost_.data());
  const auto shift = [&](std::byte* from, std::byte* to, const std::function<void()>& work) {
    time_.ranks.transport()->shift(side == Neighbour::kEarlier ? 1 : -1, {from, bytes}, to, work);
  };
  if (backend_.uses_host_memory()) {
    shift(sent, ghost, meanwhile);
    return ghost_.data();
  }
  // A device works through its queue by itself.
  backend_.mark();
  meanwhile();
  backend_.wait_for_mark();
  if (pinned_) {
    backend_.copy_aside(pinned_.get(), sent, bytes);
    shift(pinned_.get(), pinned_.get() + bytes, [] {});
    backend_.copy_aside(ghost, pinned_.get() + bytes, bytes);
  } else {
    shift(sent, ghost, [] {});
  }
  return ghost_.data();
}

}  // namespace dqmc
