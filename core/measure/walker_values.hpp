#pragma once

#include "core/backend/buffer.hpp"
#include "core/backend/vector_kernels.hpp"
#include "core/measure/observables.hpp"
#include "core/measure/output.hpp"

namespace dqmc {

// One measurement of every walker, on the device, as [walkers, measured_length].
class WalkerValues {
 public:
  WalkerValues(Backend& backend, const ObservableSet& observables, int walkers, int groups)
      : backend_(backend),
        observables_(observables),
        length_(observables.measured_length()),
        values_(backend, walkers * length_),
        sums_(backend, groups * length_) {}

  Buffer<double>& rows() { return values_; }

  // Of an observable and its imaginary part, from their element `skipped` on.
  Output output(const std::string& name, Index skipped = 0) {
    const auto start_of = [&](const std::string& own) {
      const Observable* observable = observables_.find(own);
      return observable != nullptr ? values_.data() + observable->offset + skipped : nullptr;
    };
    return {start_of(name), length_, start_of(name + "_imag")};
  }

  // Summed over the walkers w with the same w mod groups, as [groups, measured_length].
  std::vector<double> group_sums() {
    backend_.for_elements(sums_.size(),
                          SumWalkerGroups{length_, values_.size() / length_, sums_.size() / length_,
                                          values_.data(), sums_.data()});
    return sums_.download();
  }

 private:
  Backend& backend_;
  const ObservableSet& observables_;
  Index length_;
  Buffer<double> values_;
  Buffer<double> sums_;
};

}  // namespace dqmc
