#pragma once

#include <stdexcept>

#include "core/backend/buffer.hpp"
#include "core/measure/observables.hpp"
#include "core/measure/output.hpp"
#include "core/measure/snapshot_list.hpp"
#include "core/parallel/time_split.hpp"

namespace dqmc {

// One measurement of this rank's walkers, on the device, as [walkers, measured_length].
class WalkerValues {
 public:
  WalkerValues(Backend& backend, const ObservableSet& observables, Range walkers, int groups)
      : backend_(backend),
        observables_(observables),
        length_(observables.measured_length()),
        walkers_(walkers),
        values_(backend, walkers.count * length_),
        weights_(backend, walkers.count),
        sums_(backend, groups * length_),
        scalar_offsets_(backend, observables.offsets_of_scalars()),
        scalars_(backend, walkers.count * scalar_offsets_.size()) {}

  Buffer<double>& rows() { return values_; }
  void weigh(std::span<const double> weights);

  // Of an observable and its imaginary part; nowhere if the run does not measure it. A measurement
  // asks for all of its outputs when it is made.
  Output output(const std::string& name) {
    const auto start_of = [&](const std::string& own) {
      asked_.insert(own);
      const Observable* observable = observables_.find(own);
      return observable != nullptr && !observable->derive ? values_.data() + observable->offset
                                                          : nullptr;
    };
    return {start_of(name), length_, start_of(name + "_imag")};
  }

  // A name that a measurement mistypes would leave the real observable at zero.
  void require_all_written() const {
    for (const Observable& observable : observables_.list()) {
      if (observable.derive || !observable.sign_weighted || asked_.contains(observable.name))
        continue;
      throw std::logic_error("no kernel writes the observable " + observable.name);
    }
  }

  // Summed over the walkers w with the same w mod groups, as [groups, measured_length].
  std::span<double> group_sums();

  // The measured ones of ObservableSet::scalars(), for each walker.
  std::vector<double> scalars();

  Snapshots snapshots;  // on the host

 private:
  Backend& backend_;
  const ObservableSet& observables_;
  Index length_;
  Range walkers_;
  Buffer<double> values_;
  Buffer<double> weights_;
  Buffer<double> sums_;
  std::vector<double> host_sums_;  // kept, since fresh pages would cost more than the copy
  Buffer<Index> scalar_offsets_;
  Buffer<double> scalars_;
  Names asked_;
};

}  // namespace dqmc
