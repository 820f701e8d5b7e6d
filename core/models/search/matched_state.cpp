#include "core/models/search/matched_state.hpp"

#include <algorithm>
#include <cmath>
#include <map>

#include "core/measure/counting/density_matrix.hpp"
#include "core/models/rewriting_search.hpp"
#include "core/models/search/determinants.hpp"
#include "core/models/search/kept_spin.hpp"
#include "core/path/path_shape.hpp"

namespace dqmc {
namespace {

using DensityElements = std::map<std::pair<int, int>, Complex>;

// A walk has the symmetries that the model and its trial state share, and the noise of its density
// matrix would spoil the next state. So of the elements that Fock's operator reads, those that are
// alike in the trial state, and have the same mean fields at their ends, get their mean.
DensityElements smoothed(const AllTerms& terms, const DensityMatrix& of_walk,
                         const DensityMatrix& of_trial, double unit) {
  constexpr double kAlike = 1e-3;
  DensityElements elements;
  const OneBody fock =
      terms.fock_operator([&](int i, int j) { return elements[{i, j}] = of_trial(i, j); });
  std::vector<double> levels(terms.modes());
  for (const Element& own : fock)
    levels[own.row] += own.row == own.column ? own.value.re / unit : 0;
  std::map<std::array<double, 5>, std::vector<std::pair<int, int>>> kinds;
  for (const auto& [place, value] : elements) {
    const auto [i, j] = place;
    std::array traits{i == j ? 1.0 : 0, value.re, value.im, levels[i], levels[j]};
    // The offset keeps round values away from the edges, and Hermitian partners together.
    for (double& own : traits) own = std::copysign(std::floor(std::abs(own) / kAlike + 0.382), own);
    kinds[traits].push_back(place);
  }
  for (const auto& [traits, places] : kinds) {
    Complex sum{};
    for (const auto& [i, j] : places) sum += of_walk(i, j);
    for (const auto& place : places) elements[place] = 1 / static_cast<double>(places.size()) * sum;
  }
  return elements;
}

double squared_distance(const FilledLevels& filled, const DensityElements& elements) {
  const std::vector<Wave> orbitals = filled.orbitals();
  const DensityMatrix density = density_of(orbitals);
  double sum = 0;
  for (const auto& [place, value] : elements)
    sum += abs2(density(place.first, place.second) - value);
  return sum;
}

}  // namespace

// Natural orbitals would take over all the noise of the density matrix. Fock's operator reads few
// of its elements, and those are compared (Qin, Shi and Zhang, 2016). All of them would favour too
// strong an order, whose gap mimics the correlations' smooth n(k).
std::optional<ChosenTrial> state_like(const ModelInput& input, const Fermions& fermions,
                                      const std::vector<std::vector<Complex>>& computed) {
  constexpr std::array kShares{0.1, 0.2, 0.27, 0.35, 0.43, 0.52, 0.65, 0.8, 1.0};
  const std::vector<ComputedMode> modes = computed_modes(fermions);
  const DensityMatrix density = [&](int i, int j) {
    const ComputedMode row = modes[i];
    const ComputedMode column = modes[j];
    if (row.block != column.block) return Complex{};
    Complex value = computed[row.matrix][Index{column.place} * fermions.modes() + row.place];
    if (row.sign != 0)
      value = from_real<Complex>(i == j ? 1 : 0) - 1.0 * row.sign * column.sign * conj(value);
    return row.conjugated ? conj(value) : value;
  };
  const Hamiltonian hamiltonian = best_written(input);
  const AllTerms terms = AllTerms::with_all_pairs(hamiltonian);
  const std::vector<int> particles = particles_of(fermions);
  const std::vector<Wave> orbitals = FilledLevels(fermions).orbitals();
  const DensityElements elements =
      smoothed(terms, density, density_of(orbitals), energy_unit(fermions));
  const DensityMatrix smooth = [&](int i, int j) { return elements.at({i, j}); };
  std::optional<ChosenTrial> best;
  double least = HUGE_VAL;
  double best_share = 0;
  const auto try_share = [&](double share) {
    ChosenTrial trial{particles, terms.weakened(share).fock_operator(smooth)};
    const FilledLevels filled(terms, trial);
    if (const double own = squared_distance(filled, elements); filled.has_gaps() && own < least) {
      least = own;
      best_share = share;
      best = std::move(trial);
    }
  };
  std::ranges::for_each(kShares, try_share);
  if (!best) return best;
  for (const double step : {1.12, 1.06}) {
    const double centre = best_share;
    for (const double share : {centre / step, std::min(centre * step, 1.0)}) try_share(share);
  }
  const auto& projected = hamiltonian.projected;
  if (!projected || !has_choice_of_spin(hamiltonian, projected->trial)) return best;
  return with_particles_down(terms, *best, particles_down_in(terms, {particles, projected->trial}));
}

}  // namespace dqmc
