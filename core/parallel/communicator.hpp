#pragma once

#include <string>
#include <vector>

#include "core/parallel/transport.hpp"

namespace dqmc {

// A set of ranks. Every call is collective, and on one rank does nothing.
class Communicator {
 public:
  Communicator() = default;
  explicit Communicator(std::unique_ptr<Transport> transport)
      : transport_(transport && transport->size() > 1 ? std::move(transport) : nullptr) {}

  [[nodiscard]] int rank() const { return transport_ ? transport_->rank() : 0; }
  [[nodiscard]] int size() const { return transport_ ? transport_->size() : 1; }
  [[nodiscard]] bool leads() const { return rank() == 0; }
  // Null on one rank.
  [[nodiscard]] Transport* transport() const { return transport_.get(); }

  [[nodiscard]] Communicator split(int colour) const {
    return Communicator(transport_ ? transport_->split(colour) : nullptr);
  }
  [[nodiscard]] Communicator on_this_node() const {
    return Communicator(transport_ ? transport_->split_by_node() : nullptr);
  }

  // In rank order, so every rank gets the same bits.
  template <class T = double>
  [[nodiscard]] std::vector<T> sum(std::vector<T> own) const {
    const std::size_t length = own.size();
    std::vector<T> all = gather_equal(std::move(own));
    for (std::size_t k = length; k < all.size(); ++k) all[k % length] += all[k];
    all.resize(length);
    return all;
  }
  // For long arrays; the other ranks' values are left as they are.
  void sum_to_leader(std::span<double> values) const {
    if (transport_) transport_->sum_to_first(values);
  }

  template <class T>
  void broadcast_value(T& value, int root = 0) const {
    static_assert(std::is_trivially_copyable_v<T>);
    if (transport_) transport_->broadcast(std::as_writable_bytes(std::span(&value, 1)), root);
  }
  // Of a vector or a string, which takes the root's size.
  template <class List>
  void broadcast(List& values, int root = 0) const {
    std::size_t count = values.size();
    broadcast_value(count, root);
    values.resize(count);
    if (transport_) transport_->broadcast(std::as_writable_bytes(std::span(values)), root);
  }

  // The ranks' values one after the other, on every rank. All have as many.
  template <class T>
  [[nodiscard]] std::vector<T> gather_equal(std::vector<T> own) const {
    if (!transport_) return own;
    std::vector<T> all(own.size() * size());
    transport_->gather_equal(std::as_bytes(std::span(own)),
                             reinterpret_cast<std::byte*>(all.data()));
    return all;
  }
  // The same for any numbers of values, on the leader alone.
  template <class T>
  [[nodiscard]] std::vector<T> gather(std::vector<T> own) const {
    const auto counts = gather_equal(std::vector{own.size()});
    if (!leads()) {
      transport_->send(std::as_bytes(std::span(own)), 0);
      return {};
    }
    for (int from = 1; from < size(); ++from) {
      own.resize(own.size() + counts[from]);
      transport_->receive(std::as_writable_bytes(std::span(own).last(counts[from])), from);
    }
    return own;
  }
  template <class T>
  [[nodiscard]] std::vector<T> gather_everywhere(std::vector<T> own) const {
    std::vector<T> all = gather(std::move(own));
    broadcast(all);
    return all;
  }
  // The inverse of gather(): this rank's `count` of the leader's values.
  template <class T>
  [[nodiscard]] std::vector<T> scatter(const std::vector<T>& all, std::size_t count) const {
    const auto counts = gather_equal(std::vector{count});
    if (!leads()) {
      std::vector<T> own(count);
      transport_->receive(std::as_writable_bytes(std::span(own)), 0);
      return own;
    }
    std::size_t first = count;
    for (int to = 1; to < size(); first += counts[to++]) {
      transport_->send(std::as_bytes(std::span(all).subspan(first, counts[to])), to);
    }
    return {all.begin(), all.begin() + static_cast<Index>(count)};
  }

  // If `work` ends in bad input or a failed solve on any rank, it does so on all, with the first
  // one's message. Ranks that communicate within it must meet those errors at the same point.
  void together(const std::function<void()>& work) const;

 private:
  std::shared_ptr<Transport> transport_;
};

}  // namespace dqmc
