#pragma once

#include <memory>
#include <span>
#include <stdexcept>
#include <vector>

#include "core/backend/backend.hpp"

namespace dqmc {

// An array in a back end's memory; it starts as zeros.
template <class T>
class Buffer {
 public:
  Buffer(Backend& backend, Index size)
      : size_(size),
        data_(size > 0 ? static_cast<T*>(backend.allocate(bytes())) : nullptr, Release{&backend}) {
    zero();
  }
  Buffer(Backend& backend, const std::vector<T>& values) : Buffer(backend, std::ssize(values)) {
    upload(values);
  }

  [[nodiscard]] T* data() { return data_.get(); }
  [[nodiscard]] const T* data() const { return data_.get(); }
  [[nodiscard]] Index size() const { return size_; }

  // Unless it has that size, it becomes so many zeros.
  void resize(Index size) {
    if (size != size_) *this = Buffer(backend(), size);
  }
  void zero() {
    if (size_ > 0) backend().zero(static_cast<void*>(data()), bytes());
  }
  void copy_from(const T* source) {
    if (size_ > 0) backend().copy(data(), source, bytes());
  }
  void upload(std::span<const T> values) {
    if (std::ssize(values) != size_) throw std::logic_error("upload of the wrong size");
    copy_from(values.data());
  }
  [[nodiscard]] std::vector<T> download() const {
    std::vector<T> values(size_);
    if (size_ > 0) backend().copy(values.data(), data(), bytes());
    return values;
  }

 private:
  struct Release {
    Backend* backend;
    void operator()(T* memory) const { backend->release(static_cast<void*>(memory)); }
  };

  [[nodiscard]] Backend& backend() const { return *data_.get_deleter().backend; }
  [[nodiscard]] std::size_t bytes() const { return size_ * sizeof(T); }

  Index size_;
  std::unique_ptr<T, Release> data_;
};

// Lists of any lengths, end to end: list k is items[begin[k] … begin[k + 1]).
template <class T>
struct DeviceLists {
  DeviceLists(Backend& backend, const std::vector<std::vector<T>>& lists)
      : begin(backend, beginnings(lists)), items(backend, joined(lists)) {}

  Buffer<int> begin;
  Buffer<T> items;

 private:
  static std::vector<int> beginnings(const std::vector<std::vector<T>>& lists) {
    std::vector<int> result{0};
    for (const auto& list : lists) result.push_back(result.back() + static_cast<int>(list.size()));
    return result;
  }
  static std::vector<T> joined(const std::vector<std::vector<T>>& lists) {
    std::vector<T> result;
    for (const auto& list : lists) result.insert(result.end(), list.begin(), list.end());
    return result;
  }
};

}  // namespace dqmc
