#include "core/io/stored_trial.hpp"

#include <algorithm>

namespace dqmc {
namespace {

std::string trial_path(const char* name) { return std::string(kTrialPath) + "/" + name; }

}  // namespace

void write_trial(Hdf5Writer& file, const Config& config) {
  const ChosenTrial* trial = config.chosen_trial();
  if (trial == nullptr) return;
  std::vector<int> modes;
  std::vector<Complex> values;
  for (const auto [row, column, value] : trial->op) {
    modes.insert(modes.end(), {row, column});
    values.push_back(value);
  }
  file.list(trial_path("particles"), trial->particles);
  file.array(trial_path("modes"), {std::ssize(values), 2}, modes.data());
  file.list(trial_path("values"), values);
}

void read_trial(const Hdf5Reader& file, Config& config) {
  if (!file.has(kTrialPath)) return;
  const int flavors = config.couplings.flavors;
  const int all_modes = flavors * config.lattice.ndim;
  ChosenTrial trial{file.array<int>(trial_path("particles"), file.shape(trial_path("particles")))};
  const auto values = file.array<Complex>(trial_path("values"), file.shape(trial_path("values")));
  const auto modes = file.array<int>(trial_path("modes"), {std::ssize(values), 2});
  const int parts = static_cast<int>(trial.particles.size());
  if (!config.couplings.ground_state || (parts != flavors && (parts != 1 || flavors != 2)) ||
      std::ranges::any_of(trial.particles, [&](int n) { return n < 0 || n > all_modes / parts; }) ||
      std::ranges::any_of(modes, [&](int mode) { return mode < 0 || mode >= all_modes; }))
    file.fail(kTrialPath, "is damaged");
  for (std::size_t k = 0; k < values.size(); ++k)
    trial.op.push_back({modes[2 * k], modes[2 * k + 1], values[k]});
  config.choose_trial(std::move(trial));
}

}  // namespace dqmc
