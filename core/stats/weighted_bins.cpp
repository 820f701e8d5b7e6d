#include "core/stats/weighted_bins.hpp"

namespace dqmc {
namespace {

template <class Change>
void change_weighted(const ObservableSet& observables, Bins& bins, const Change& change) {
  for (const Observable& own : observables.list()) {
    if (own.derive || !(own.sign_weighted || own.name == "sign" || is_mean_weight(own.name)))
      continue;
    for (Index bin = 0; bin < bins.count(); ++bin) {
      for (double& mean : bins.all_means().subspan(bin * bins.length() + own.offset, own.size()))
        mean = change(mean);
    }
  }
}

}  // namespace

double mean_sample_weight(const ObservableSet& observables, const Bins& bins) {
  const Observable* weight = observables.mean_weight();
  double sum = 0;
  double samples = 0;
  for (Index bin = 0; weight != nullptr && bin < bins.count(); ++bin) {
    samples += static_cast<double>(bins.samples(bin));
    sum += static_cast<double>(bins.samples(bin)) * bins.means(bin)[weight->offset];
  }
  return sum > 0 ? sum / samples : 1;
}

void divide_sample_weights(const ObservableSet& observables, double divisor, Bins& bins) {
  change_weighted(observables, bins, [=](double mean) { return mean / divisor; });
}

void restore_sample_weights(const ObservableSet& observables, double divisor, Bins& bins) {
  change_weighted(observables, bins, [=](double mean) { return with_spare_bits(mean * divisor); });
}

}  // namespace dqmc
