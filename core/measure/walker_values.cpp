#include "core/measure/walker_values.hpp"

#include "core/backend/vector_kernels.hpp"
#include "core/measure/row_kernels.hpp"

namespace dqmc {

void WalkerValues::weigh(std::span<const double> weights) {
  weights_.upload(weights);
  for (SnapshotLabel& own : snapshots.labels)
    own.weight = weights[own.walker - walkers_.first] * own.weight;
  backend_.for_elements(values_.size(), WeighRows{length_, weights_.data(), values_.data()});
}

std::span<double> WalkerValues::group_sums() {
  backend_.for_elements(
      sums_.size(), SumWalkerGroups{length_, walkers_.first, walkers_.count, sums_.size() / length_,
                                    values_.data(), sums_.data()});
  if (backend_.uses_host_memory()) return {sums_.data(), static_cast<std::size_t>(sums_.size())};
  host_sums_.resize(sums_.size());
  backend_.copy(host_sums_.data(), sums_.data(), host_sums_.size() * sizeof(double));
  return host_sums_;
}

std::vector<double> WalkerValues::scalars() {
  backend_.for_elements(scalars_.size(),
                        PickColumns{length_, scalar_offsets_.size(), scalar_offsets_.data(),
                                    values_.data(), scalars_.data()});
  return scalars_.download();
}

}  // namespace dqmc
