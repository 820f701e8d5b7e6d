#include "core/models/boson_layout.hpp"

#include <algorithm>
#include <cmath>
#include <set>

#include "core/base/error.hpp"
#include "core/base/linked_sets.hpp"
#include "core/models/harmonic_part.hpp"

namespace dqmc {
namespace {

class LayoutMaker {
 public:
  LayoutMaker(const BosonSystem& system, TimeGrid time, BosonLayout& layout)
      : system_(system), time_(time), layout_(layout), plan_(*layout.plan) {
    take_components(system.coordinates());
    for (int k = system.scalars(); k < system.coordinates(); ++k) plan_.spin_of[k] = k;
  }

  void add_scalars() {
    const HarmonicPart harmonic(system_, time_.is_thermal() ? time_.beta() : HUGE_VAL);
    for (const auto& [first, frequencies, vectors] : harmonic.normal_modes()) {
      const int size = static_cast<int>(frequencies.size());
      const bool is_diagonal = vectors.empty();
      ModeBlock& block = plan_.blocks.emplace_back(ModeBlock{first, size, is_diagonal});
      for (int mode = 0; mode < size; ++mode) {
        const double width = add_scalar_mode(frequencies[mode]);
        for (int k = is_diagonal ? mode : 0; k < (is_diagonal ? mode + 1 : size); ++k) {
          const double root = std::sqrt(system_.kind_of(first + k).mass);
          const double part = is_diagonal ? 1 : vectors[Index{mode} * size + k];
          block.to_field.push_back(part * width / root);
          block.to_modes.push_back(part * root / width);
        }
      }
      // A reflection would move what is held fixed.
      if (!is_diagonal && std::ranges::min(frequencies) == 0) continue;
      for (int k = first; k < first + size; ++k) {
        if (is_diagonal && frequencies[k - first] == 0) continue;
        plan_.origins[k] = harmonic.centres(k).front();
        add_seed(k, harmonic.centres(k), system_.kind_of(k).mass / time_.dtau);
        for (const auto& [other, spring] : harmonic.springs(k)) {
          if (other > k) add_product(plan_.cluster_bonds, {{k}, {other}}, time_.dtau * spring);
        }
      }
    }
  }

  void add_oscillators(std::vector<OscillatorMode> oscillators) {
    oscillators_ = consecutive(take_components(static_cast<int>(oscillators.size())),
                               static_cast<int>(oscillators.size()));
    if (oscillators.empty()) return;
    const std::vector<double> ones(oscillators.size(), 1);
    plan_.blocks.push_back({oscillators_.front(), static_cast<int>(ones.size()), true, ones, ones});
    for (std::size_t k = 0; k < oscillators.size(); ++k) {
      OscillatorMode& mode = oscillators[k];
      if (std::isfinite(mode.omega))
        add_seed(oscillators_[k], {mode.centre}, 0.5 / std::sinh(mode.omega * time_.dtau));
      plan_.modes.push_back(std::move(mode));
    }
  }

  void add_factors(const std::vector<DrivenFactor>& factors) {
    for (const DrivenFactor& factor : factors) ++uses_[factor.mode];
    plan_.angles = consecutive(take_components(system_.fixed_numbers), system_.fixed_numbers);
    std::map<int, int> seen;
    for (const auto& [mode, source] : factors) {
      std::vector<int>& spins = layout_.spins.emplace_back();
      const FieldPolynomial& drive =
          layout_.drives.drives.emplace_back(drive_of(mode, seen[mode]++, spins));
      add_scaled(plan_.polynomial, source.re, drive);
      add_scaled(layout_.drives.phase, -source.im, drive);
    }
    std::erase_if(layout_.drives.phase, [](const FieldPolynomial::value_type& own) {
      constexpr double kRounding = 1e-13;
      return std::abs(own.second) < kRounding;
    });
  }

  // A scalar lies in the middle of a slice, between two values of a spin.
  void add_potential() {
    for (const auto& [factors, coefficient] : system_.potential) {
      FieldProduct earlier = factors;
      const bool is_mixed = factors.front().component < system_.scalars();
      for (FieldFactor& own : earlier)
        own.step = is_mixed && own.component >= system_.scalars() ? -1 : 0;
      for (const FieldProduct& own : {factors, earlier})
        add_product(plan_.polynomial, own, time_.dtau * coefficient / 2);
      if (!is_mixed && factors.size() == 2)
        add_product(plan_.cluster_bonds, factors, time_.dtau * coefficient);
    }
  }

  // ⟨s|e^{a σ^x}|s′⟩ is cosh a for equal spins and sinh a for others.
  void link_spins() {
    constexpr double kWeakestFlip = 1e-16;
    if (system_.scalars() == system_.coordinates()) return;
    if (time_.ltrot < 2) throw Refusal("time", "an Ising spin needs at least two slices");
    layout_.spin_plan = std::make_shared<SpinPlan>();
    layout_.spin_plan->links.resize(plan_.components);
    layout_.spin_plan->transverse.resize(system_.kinds.size());
    for (const Boson& own : system_.kinds) layout_.spin_plan->names.push_back(own.name);
    for (int spin = system_.scalars(); spin < system_.coordinates(); ++spin) {
      std::vector<FieldFactor> line{{spin, -1}};
      for (const int value : values_of_[spin]) line.push_back({value});
      line.push_back({spin});
      const double field = system_.kind_of(spin).field;
      const double share = 1 / static_cast<double>(line.size() - 1);
      const double angle = std::max(std::abs(field) * time_.dtau * share, kWeakestFlip);
      FieldPolynomial& transverse = layout_.spin_plan->transverse[spin / system_.cells];
      const double coupling = std::log(std::tanh(angle)) / 2;
      for (std::size_t k = 1; k < line.size(); ++k) {
        for (FieldPolynomial* sum : {&plan_.polynomial, &plan_.cluster_bonds})
          add_product(*sum, {line[k - 1], line[k]}, coupling);
        if (k + 1 < line.size())
          layout_.spin_plan->links[line[k].component] = {line[k - 1], line[k + 1], coupling};
        if (angle == kWeakestFlip) continue;
        plan_.new_kink_pairs += time_.ltrot * abs2(std::tanh(angle));
        add_product(transverse, {}, std::copysign(share, field) / std::tanh(2 * angle));
        add_product(transverse, {line[k - 1], line[k]},
                    -std::copysign(share, field) / std::sinh(2 * angle));
      }
      plan_.seeds.push_back(spin);
    }
    plan_.stars = system_.stars;
    plan_flips(*layout_.spin_plan);
  }

  // The force at the origin mostly cancels that of the fermions, and a trajectory takes both
  // together.
  void move_sources_to_modes() {
    const std::vector<FieldPolynomial> forces = derivatives_of(plan_.polynomial, plan_.components);
    Index first = 0;
    for (const ModeBlock& block : plan_.blocks) {
      const Index size = block.size;
      for (int k = 0; k < size; ++k) {
        const double source = value_at(forces[block.first + k], plan_.origins);
        if (source == 0) continue;
        add_product(plan_.polynomial, {{block.first + k}}, -source);
        if (block.is_diagonal) plan_.modes[first + k].source += source * block.to_field[k];
        for (Index mode = 0; !block.is_diagonal && mode < size; ++mode)
          plan_.modes[first + mode].source += source * block.to_field[mode * size + k];
      }
      first += size;
    }
  }

 private:
  int take_components(int count) {
    plan_.components += count;
    plan_.origins.resize(plan_.components);
    plan_.centres.resize(plan_.components, {0.0});
    plan_.spin_of.resize(plan_.components, -1);
    return plan_.components - count;
  }

  // Along τ a mode has the action Σ (ΔQ)²/(2 dτ), which a chain of oscillators gives together with
  // a spring. The counter term takes that back, and the true potential takes its place. A mode that
  // is held fixed keeps a tiny width, so that no field from another Hamiltonian can be swapped in.
  // Returns the width.
  double add_scalar_mode(double frequency) {
    constexpr double kFixed = 1e-8;
    const double step = 2 * std::asinh(frequency * time_.dtau / 2);
    plan_.modes.push_back({.omega = step > 0 ? step / time_.dtau : HUGE_VAL});
    plan_.counters.push_back(std::tanh(step / 2));
    return step > 0 ? std::sqrt(time_.dtau / (2 * std::sinh(step))) : kFixed;
  }

  void add_seed(int component, const std::vector<double>& centres, double stiffness) {
    plan_.seeds.push_back(component);
    plan_.centres[component] = centres;
    if (time_.ltrot > 1)
      add_product(plan_.cluster_bonds, {{component, -1}, {component}}, -stiffness);
  }

  FieldPolynomial drive_of(int mode, int use, std::vector<int>& spins) {
    if (mode < std::ssize(oscillators_)) return {{{{oscillators_[mode]}}, 1}};
    const Drive& drive = system_.drives[mode - oscillators_.size()];
    if (drive.kind == Drive::Kind::kOfNumber)
      return {{{{plan_.angles[drive.number]}}, 1 / time_.beta()}};
    if (drive.kind == Drive::Kind::kOfLongRange) {
      while (std::ssize(long_range_) < uses_[mode]) add_long_range(1.0 / uses_[mode]);
      return {{{{long_range_[use] + drive.number}}, 1}};
    }
    std::map<int, int> value_of;
    FieldPolynomial renamed;
    for (const auto& [factors, coefficient] : drive.function) {
      FieldProduct product = factors;
      for (FieldFactor& own : product) {
        if (own.component < system_.scalars()) continue;
        const auto [entry, is_new] = value_of.try_emplace(own.component, plan_.components);
        if (is_new) {
          spins.push_back(take_components(1));
          values_of_[plan_.spin_of.back() = own.component].push_back(entry->second);
        }
        own.component = entry->second;
      }
      add_product(renamed, product, coefficient);
    }
    return renamed;
  }

  // Each half of a split layer needs a field of its own, or the error would be of order dτ.
  void add_long_range(double share) {
    const auto& [strengths, vectors, attracts, pairs] = system_.long_range;
    const int sites = static_cast<int>(strengths.size());
    long_range_.push_back(take_components(sites));
    ModeBlock& block = plan_.blocks.emplace_back(ModeBlock{long_range_.back(), sites, false});
    for (std::size_t k = 0; k < vectors.size(); ++k) {
      const double width = std::sqrt(strengths[k / sites] / (share * time_.dtau));
      block.to_field.push_back(vectors[k] * width);
      block.to_modes.push_back(vectors[k] / width);
    }
    plan_.modes.resize(plan_.modes.size() + sites, {.omega = HUGE_VAL});
    if (attracts) plan_.invertible = {long_range_.front(), plan_.components - long_range_.front()};
  }

  void plan_flips(SpinPlan& flips) const {
    flips.local_fields = derivatives_of(plan_.polynomial, plan_.components);
    std::vector<int> colour_of(plan_.components, -1);
    for (int k = 0; k < plan_.components; ++k) {
      if (plan_.spin_of[k] < 0) flips.local_fields[k].clear();
      if (plan_.spin_of[k] != k) continue;
      std::set<int> taken;
      for (const auto& [factors, coefficient] : flips.local_fields[k]) {
        for (const FieldFactor other : factors) taken.insert(colour_of[other.component]);
      }
      int& colour = colour_of[k] = 0;
      while (taken.contains(colour)) ++colour;
      if (colour == std::ssize(flips.colours)) flips.colours.emplace_back();
      flips.colours[colour].push_back(k);
    }
  }

  const BosonSystem& system_;
  TimeGrid time_;
  BosonLayout& layout_;
  BosonPlan& plan_;
  std::vector<int> oscillators_;               // their components
  std::vector<int> long_range_;                // the first component of each of its fields
  std::map<int, int> uses_;                    // how many factors each mode has
  std::map<int, std::vector<int>> values_of_;  // each spin, within a slice
};

}  // namespace

BosonLayout::BosonLayout(const BosonSystem& system, std::vector<OscillatorMode> oscillators,
                         const std::vector<DrivenFactor>& factors, TimeGrid time)
    : plan(std::make_shared<BosonPlan>()), drives{} {
  LayoutMaker maker(system, time, *this);
  maker.add_scalars();
  maker.add_oscillators(std::move(oscillators));
  maker.add_factors(factors);
  maker.add_potential();
  maker.link_spins();
  maker.move_sources_to_modes();
  drives.components = plan->components;
  drives.scalars = system.scalars();
}

}  // namespace dqmc
