#include "core/results/spin_average.hpp"

#include "core/stats/jackknife.hpp"

namespace dqmc {
namespace {

constexpr std::string_view kAlongZ = "spin_zz_";
constexpr std::string_view kAlongX = "spin_xx_";
constexpr std::string_view kStaggered = "_af";

// The measured observables of S^z with this ending, each with that of S^x.
std::vector<std::pair<const Observable*, const Observable*>> components_in(
    const ObservableSet& observables, std::string_view ending) {
  std::vector<std::pair<const Observable*, const Observable*>> pairs;
  for (const Observable& along_z : observables.list()) {
    std::string name = along_z.name;
    const std::size_t place = name.find(kAlongZ);
    if (along_z.derive || place == std::string::npos || !name.ends_with(ending)) continue;
    if (const Observable* along_x = observables.find(name.replace(place, kAlongZ.size(), kAlongX)))
      pairs.emplace_back(&along_z, along_x);
  }
  return pairs;
}

// Any further operator might depend on the direction too, and so might one on saved fields.
bool may_average_spins(const RunRecord& step) {
  const Config& config = step.config;
  const MeasureOptions& measure = config.measure;
  return step.requested.run.automatic_warmup && config.run.save_fields == 0 &&
         config.model.point_group && config.time.is_thermal() &&
         config.fermions().has_spin_symmetry && measure.symmetrize.value_or(true) &&
         !measure.has_own_observables();
}

void average_components(const ObservableSet& observables, std::string_view ending,
                        std::span<double> rows) {
  for (const auto& [along_z, along_x] : components_in(observables, ending)) {
    const Index size = along_z->size();
    for (Index row = 0; row < std::ssize(rows); row += observables.measured_length()) {
      for (Index k = row; k < row + size; ++k) {
        double& z = rows[k + along_z->offset];
        double& x = rows[k + along_x->offset];
        z = x = with_spare_bits((z + 2 * x) / 3);
      }
    }
  }
}

}  // namespace

void average_spins(const ObservableSet& observables, std::span<double> rows) {
  average_components(observables, "", rows);
}

void average_staggered_spins(const ObservableSet& observables, std::span<double> rows) {
  average_components(observables, kStaggered, rows);
}

// That the two differ shows much sooner than that they are slow. A first warm-up often looks too
// short by chance, and a second costs little.
bool should_average_spins(const RunRecord& step,
                          const std::function<std::optional<std::string>()>& find_unsettled) {
  constexpr double kSignificant = 3;
  if (step.state.of<Steering>().averages_spins != 0 || !may_average_spins(step)) return false;
  const ObservableSet summary = step.catalogue.summary();
  const Estimates estimates = estimate(summary, {{step.state.watched}});
  const auto slow = step.state.of<Steering>().round_start > 0 ? find_unsettled() : std::nullopt;
  return std::ranges::any_of(components_in(summary, kStaggered), [&](const auto& pair) {
    const auto [z, x] = pair;
    return slow == z->name || slow == x->name ||
           (estimates.has_enough_samples() && estimates.scatters(z->offset) &&
            std::abs(estimates.mean[z->offset] - estimates.mean[x->offset]) >
                kSignificant * (estimates.error[z->offset] + estimates.error[x->offset]));
  });
}

void begin_to_average_spins(RunRecord& step) {
  step.state.of<Steering>().averages_spins = 1;
  average_spins(step.observables, step.state.bins.all_means());
  average_staggered_spins(step.catalogue.summary(), step.state.watched.all_means());
}

}  // namespace dqmc
