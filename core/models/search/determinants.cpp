#include "core/models/search/determinants.hpp"

#include <algorithm>
#include <cmath>
#include <numeric>

namespace dqmc {
namespace {

// A sector's levels from those of the matrix that is computed for it.
Levels mirrored(Levels levels, const Sector& sector, const std::vector<int>& signs) {
  const Index count = levels.count();
  for (Index k = 0; k < count * count; ++k) {
    Complex& value = levels.vectors[k];
    if (sector.mirror == Mirror::kConjugate || sector.mirror == Mirror::kTransposedHole)
      value = conj(value);
    if (sector.swaps_holes()) value = static_cast<double>(signs[k % count]) * value;
  }
  if (!sector.swaps_holes()) return levels;
  std::ranges::reverse(levels.energies);
  for (double& energy : levels.energies) energy = -energy;
  for (Index k = 0; k < count / 2; ++k)
    std::ranges::swap_ranges(std::span(levels.vectors).subspan(k * count, count),
                             std::span(levels.vectors).subspan((count - 1 - k) * count, count));
  return levels;
}

int flavor_holding(const AllTerms& terms, const Wave& orbital) {
  if (terms.mixes) return 0;
  const auto largest = std::ranges::max_element(orbital, {}, [](Complex z) { return abs2(z); });
  return static_cast<int>(largest - orbital.begin()) / terms.sites;
}

// The levels nearest to the Fermi level, in whole shells if one fits.
struct Shells {
  Shells(const AllTerms& terms, const FilledLevels& filled, bool has_list, double scale) {
    constexpr std::size_t kMostLevels = 12;
    // Lifting spreads a shell by less than this.
    constexpr double kShellGap = 0.04;
    std::vector<std::tuple<double, int, int>> order;
    for (int m = 0; m < std::ssize(filled.levels); ++m) {
      const double fermi_level = filled.levels[m].fermi_level(filled.particles[m]);
      for (int k = 0; const double energy : filled.levels[m].energies)
        order.emplace_back(std::abs(energy - fermi_level), m, k++);
    }
    std::ranges::sort(order);
    std::size_t count = std::min(kMostLevels, order.size());
    for (std::size_t k = count; k > 0 && count < order.size(); --k) {
      if (std::get<0>(order[k]) - std::get<0>(order[k - 1]) < kShellGap * scale) continue;
      count = k;
      break;
    }
    space.particles.resize(has_list ? terms.flavors : 1);
    for (std::size_t k = 0; k < order.size(); ++k) {
      const auto [distance, m, level] = order[k];
      const bool is_filled = level < filled.particles[m];
      if (k >= count && !is_filled) continue;
      (k < count ? space.orbitals : space.core)
          .push_back(filled.levels[m].wave(level, terms.modes()));
      if (k >= count) continue;
      space.flavors.push_back(flavor_holding(terms, space.orbitals.back()));
      if (!is_filled) continue;
      ++space.particles[has_list ? space.flavors.back() : 0];
      reference.emplace_back(count)[k] = {1, 0};
    }
  }

  [[nodiscard]] std::vector<Wave> with_core(const std::vector<Wave>& active) const {
    std::vector<Wave> all = space.core;
    for (const Wave& amplitudes : active) {
      Wave& wave = all.emplace_back(space.orbitals.front().size());
      for (std::size_t p = 0; p < amplitudes.size(); ++p) {
        for (std::size_t mode = 0; mode < wave.size(); ++mode)
          wave[mode] += amplitudes[p] * space.orbitals[p][mode];
      }
    }
    return all;
  }

  ActiveSpace space;
  std::vector<Wave> reference;  // the filled ones among its orbitals
};

}  // namespace

std::vector<int> particles_of(const Fermions& fermions) {
  const TrialState& trial = fermions.trial.value();  // NOLINT(*-unchecked-optional-access)
  std::vector<int> particles;
  for (const Sector& sector : fermions.sectors) {
    const int count = trial.particles[sector.matrix];
    particles.insert(particles.end(), sector.copies(),
                     sector.swaps_holes() ? fermions.modes() - count : count);
  }
  return particles;
}

FilledLevels::FilledLevels(const Fermions& fermions)
    : modes(fermions.flavors() * fermions.lattice.ndim), particles(particles_of(fermions)) {
  constexpr double kSmallestGap = 1e-8;
  const TrialState& trial = fermions.trial.value();  // NOLINT(*-unchecked-optional-access)
  std::vector<Levels> computed;
  for (const std::vector<OneBody>& choice : trial.choices) {
    computed.clear();
    bool has_gaps = true;
    for (std::size_t m = 0; m < choice.size(); ++m) {
      computed.emplace_back(choice[m], consecutive(0, fermions.modes()));
      has_gaps = has_gaps && computed.back().gap(trial.particles[m]) > kSmallestGap;
    }
    if (has_gaps) break;
  }
  for (const Sector& sector : fermions.sectors) {
    for (int copy = 0; copy < sector.copies(); ++copy) {
      const int first = static_cast<int>(levels.size()) * fermions.modes();
      levels.push_back(mirrored(computed[sector.matrix], sector, fermions.mirror_signs));
      levels.back().modes = consecutive(first, fermions.modes());
    }
  }
}

FilledLevels::FilledLevels(const AllTerms& terms, const ChosenTrial& trial)
    : modes(terms.modes()), particles(trial.particles) {
  const int side = modes / static_cast<int>(particles.size());
  for (int first = 0; first < modes; first += side)
    levels.emplace_back(trial.op, consecutive(first, side));
}

bool FilledLevels::has_gaps() const {
  constexpr double kSmallestGap = 1e-6;
  for (std::size_t m = 0; m < levels.size(); ++m) {
    if (levels[m].gap(particles[m]) <= kSmallestGap) return false;
  }
  return true;
}

std::vector<Wave> FilledLevels::orbitals() const {
  std::vector<Wave> waves;
  for (std::size_t m = 0; m < levels.size(); ++m) {
    for (int k = 0; k < particles[m]; ++k) waves.push_back(levels[m].wave(k, modes));
  }
  return waves;
}

// Its operator is minus the projector on them.
ChosenTrial trial_with(const AllTerms& terms, const std::vector<Wave>& orbitals) {
  constexpr double kNoise = 1e-7;
  ChosenTrial trial{std::vector<int>(terms.mixes ? 1 : terms.flavors)};
  for (const Wave& orbital : orbitals) ++trial.particles[flavor_holding(terms, orbital)];
  const int side = terms.mixes ? terms.modes() : terms.sites;
  const DensityMatrix density = density_of(orbitals);
  const auto clean = [](double part) { return std::abs(part) > kNoise ? -part : 0; };
  for (int row = 0; row < terms.modes(); ++row) {
    for (const int column : consecutive(row / side * side, side)) {
      const Complex value = density(row, column);
      trial.op.push_back({row, column, {clean(value.re), clean(value.im)}});
    }
  }
  trial.op = merged(std::move(trial.op));
  return trial;
}

ActiveSpace space_of_modes(const AllTerms& terms, std::vector<int> particles) {
  ActiveSpace space{.particles = std::move(particles)};
  for (int mode = 0; mode < terms.modes(); ++mode) {
    space.orbitals.emplace_back(terms.modes())[mode] = {1, 0};
    space.flavors.push_back(terms.mixes ? 0 : mode / terms.sites);
  }
  return space;
}

std::vector<ChosenTrial> shell_rivals(const AllTerms& terms, const FilledLevels& filled,
                                      bool has_list, double scale, double tolerance) {
  // The other levels may reorder states that lie this close, in units of a hopping.
  constexpr double kWindow = 0.25;
  constexpr double kSameLevel = 1e-3;
  constexpr std::size_t kMostRivals = 4;
  // A determinant is worth trying if it holds this much more of a level than any before it.
  constexpr double kGain = 1.4;
  const Shells shells(terms, filled, has_list, scale);
  const ManyBody many_body(terms, shells.space);
  const std::vector<ManyBody::Likeness> states = many_body.low_states(kWindow * scale);
  const Weights reference = many_body.weights_of(shells.reference);
  if (reference.energy_after(0) < states.front().energy + tolerance) return {};

  struct Rival {
    double energy;
    double weight;
    const std::vector<Wave>* orbitals;
  };
  std::vector<Rival> rivals;
  for (const auto& [energy, orbitals] : states) {
    const auto weight_in = [&, level = energy](const Weights& weights) {
      return weights.between(level - kSameLevel * scale, level + kSameLevel * scale);
    };
    const Rival rival{energy, weight_in(many_body.weights_of(orbitals)), &orbitals};
    const auto same = std::ranges::find_if(rivals, [&](const Rival& other) {
      return std::abs(other.energy - rival.energy) < kSameLevel * scale;
    });
    if (rival.weight < kGain * (same != rivals.end() ? same->weight : weight_in(reference)))
      continue;
    (same != rivals.end() ? *same : rivals.emplace_back()) = rival;
  }
  std::ranges::sort(rivals, {}, &Rival::energy);
  std::vector<ChosenTrial> trials;
  for (const Rival& rival : std::span(rivals).first(std::min(rivals.size(), kMostRivals)))
    trials.push_back(trial_with(terms, shells.with_core(*rival.orbitals)));
  return trials;
}

ChosenTrial iterate_mean_field(const AllTerms& terms, const FilledLevels& start, int iterations) {
  constexpr double kDamping = 0.6;
  ChosenTrial trial{start.particles};
  for (int iteration = 0; iteration < iterations; ++iteration) {
    const std::vector<Wave> orbitals =
        (iteration == 0 ? start : FilledLevels(terms, trial)).orbitals();
    OneBody op = terms.fock_operator(density_of(orbitals));
    add_scaled(op, kDamping / (1 - kDamping), trial.op);
    trial.op.clear();
    add_scaled(trial.op, 1 - kDamping, merged(std::move(op)));
  }
  return trial;
}

std::optional<ChosenTrial> self_consistent_rival(const AllTerms& terms,
                                                 const FilledLevels& filled) {
  constexpr int kIterations = 24;
  // Of the orbital that the filled levels hold least of. A level that has crossed the Fermi level
  // has next to none, while order that sets in by degrees leaves each about a half or more.
  constexpr double kHardlyAny = 0.1;
  const std::vector<Wave> first = filled.orbitals();
  const std::vector<Wave> orbitals =
      FilledLevels(terms, iterate_mean_field(terms, filled, kIterations)).orbitals();
  const int count = static_cast<int>(first.size());
  std::vector<Wave> overlaps(count, Wave(count));
  for (int k = 0; k < count * count; ++k) {
    for (int mode = 0; mode < terms.modes(); ++mode)
      overlaps[k / count][k % count] += conj(orbitals[k % count][mode]) * first[k / count][mode];
  }
  OneBody shared;
  const DensityMatrix product = density_of(overlaps);
  for (int k = 0; k < count * count; ++k)
    shared.push_back({k / count, k % count, product(k / count, k % count)});
  if (count == 0 || Levels(shared, consecutive(0, count)).energies.front() > kHardlyAny)
    return std::nullopt;
  return trial_with(terms, orbitals);
}

}  // namespace dqmc
