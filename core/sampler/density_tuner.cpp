#include "core/sampler/density_tuner.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dqmc {
namespace {

// About the range of μ that takes a half-filled lattice to a full one.
double energy_scale(const Fermions& fermions) {
  const auto [lowest, highest] = std::ranges::minmax(fermions.lattice.energy);
  return fermions.lattice.hopping_bound() + (fermions.largest_coupling() + highest - lowest) / 2 +
         2 / fermions.time.beta();
}

double mean_energy(const Lattice& lattice) {
  return std::accumulate(lattice.energy.begin(), lattice.energy.end(), 0.0) / lattice.ndim;
}

}  // namespace

DensityTuner DensityTuner::first_guess(const Lattice& lattice) { return {mean_energy(lattice)}; }

double DensityTuner::variance(const Fermions& fermions) const {
  if (weight_sum <= 0) return 0;
  return std::max(
      number_squared_sum / weight_sum / fermions.lattice.ndim - abs2(density_sum / weight_sum),
      0.0);
}

void DensityTuner::learn(const Fermions& fermions, double aim, Index warmup, Index sweep,
                         Sample sample) {
  const auto time = static_cast<double>(sweep + 1);
  const double weight = DensityTuner::weight(warmup, sweep + 1);
  weight_sum += weight * sample.sign;
  mu_sum += weight * sample.sign * mu;
  mu_squared_sum += weight * sample.sign * mu * mu;
  density_sum += weight * sample.density;
  number_squared_sum += weight * sample.number_squared;
  if (weight_sum <= 0) return;

  const double mean_mu = mu_sum / weight_sum;
  const double density = density_sum / weight_sum;
  const double sites = fermions.lattice.ndim;
  const double variance = this->variance(fermions);
  const double mu_variance = mu_squared_sum / weight_sum - mean_mu * mean_mu;
  // While μ moves, the fluctuations overstate the slope; the lower bound keeps early steps short.
  double slope = fermions.time.beta() * sites * variance;
  if (mu_variance > 0) slope = std::min(slope, std::sqrt(variance / mu_variance));
  const double scale = energy_scale(fermions);
  slope = std::max(slope, 2 / (scale * std::sqrt(time)));
  const double centre = mean_energy(fermions.lattice);
  mu = std::clamp(mean_mu + (aim - density) / slope, centre - 5 * scale, centre + 5 * scale);
}

}  // namespace dqmc
