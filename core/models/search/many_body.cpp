#include "core/models/search/many_body.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <numeric>
#include <utility>

#include "core/base/random.hpp"

namespace dqmc {
namespace {

constexpr double kNegligible = 1e-12;

bool holds(int pattern, int orbital) { return (pattern >> orbital & 1) != 0; }
int count_of(int pattern) { return std::popcount(static_cast<unsigned>(pattern)); }

// Adds or removes a particle, and returns the sign of passing those before it.
double toggle(int& pattern, int orbital) {
  pattern ^= 1 << orbital;
  return count_of(pattern & ((1 << orbital) - 1)) % 2 == 0 ? 1 : -1;
}

OneBody projected_on(const OneBody& op, const std::vector<Wave>& orbitals) {
  OneBody result;
  for (int p = 0; p < std::ssize(orbitals); ++p) {
    for (int q = 0; q < std::ssize(orbitals); ++q) {
      Complex sum{};
      for (const auto [row, column, value] : op)
        sum += conj(orbitals[p][row]) * value * orbitals[q][column];
      if (magnitude(sum) > kNegligible) result.push_back({p, q, sum});
    }
  }
  return result;
}

// For each q < s, as q · count + s, the terms c†_p c†_r c_s c_q with p < r, as elements (p, r).
std::vector<OneBody> pair_terms(const AllTerms& terms, const std::vector<Wave>& orbitals) {
  const int count = static_cast<int>(orbitals.size());
  std::vector<Complex> tensor(Index{count} * count * count * count);
  for (const Square& square : terms.squares) {
    const OneBody op = projected_on(square.op, orbitals);
    for (const auto [p, q, first] : op) {
      for (const auto [r, s, second] : op) {
        if (p >= r || q == s) continue;
        tensor[((std::min(q, s) * count + std::max(q, s)) * count + p) * count + r] +=
            (q < s ? 2 : -2) * square.strength * (first * second);
      }
    }
  }
  std::vector<OneBody> lists(Index{count} * count);
  for (int k = 0; k < std::ssize(tensor); ++k) {
    if (magnitude(tensor[k]) > kNegligible)
      lists[k / count / count].push_back({k / count % count, k % count, tensor[k]});
  }
  return lists;
}

bool has_particles(int pattern, const ActiveSpace& space) {
  std::vector<int> counts(space.particles.size());
  for (int p = 0; p < std::ssize(space.orbitals); ++p)
    counts[counts.size() > 1 ? space.flavors[p] : 0] += holds(pattern, p) ? 1 : 0;
  return counts == space.particles;
}

// Σ_p amplitudes_p c†_p, or its conjugate.
std::vector<Complex> ladder(const Wave& orbital, bool creates, const std::vector<Complex>& state) {
  std::vector<Complex> result(state.size());
  for (int from = 0; from < std::ssize(state); ++from) {
    for (int p = 0; abs2(state[from]) > 0 && p < std::ssize(orbital); ++p) {
      if (holds(from, p) == creates) continue;
      int to = from;
      const double sign = toggle(to, p);
      result[to] += sign * ((creates ? orbital[p] : conj(orbital[p])) * state[from]);
    }
  }
  return result;
}

double length_of(const std::vector<Complex>& vector) {
  double sum = 0;
  for (const Complex value : vector) sum += abs2(value);
  return std::sqrt(sum);
}

}  // namespace

double Weights::between(double low, double high) const {
  double sum = 0;
  for (std::size_t k = 0; k < energies.size(); ++k)
    sum += energies[k] >= low && energies[k] <= high ? weights[k] : 0;
  return sum;
}

double Weights::energy_after(double length) const {
  double sum = 0;
  double norm = 0;
  for (std::size_t k = 0; k < energies.size(); ++k) {
    const double share = weights[k] * std::exp(-length * (energies[k] - energies.front()));
    sum += share * energies[k];
    norm += share;
  }
  return sum / norm;
}

// Lanczos's method from one state. Its vectors lose their orthogonality, which only repeats levels,
// and the copies of a level share its weight.
class ManyBody::Krylov {
 public:
  Krylov(const ManyBody& whole, std::vector<int> patterns, const State& start)
      : patterns_(std::move(patterns)), all_patterns_(std::ssize(start)) {
    constexpr Index kMostSteps = 150;
    std::vector<Complex> next;
    next.reserve(patterns_.size());
    for (const int pattern : patterns_) next.push_back(start[pattern]);
    State image(start.size());
    OneBody tridiagonal;
    double length = length_of(next);
    for (int step = 0; step < std::min(kMostSteps, 2 * std::ssize(patterns_)); ++step) {
      if (step > 0) {
        tridiagonal.push_back({step - 1, step, {length, 0}});
        tridiagonal.push_back({step, step - 1, {length, 0}});
      }
      for (Complex& value : next) value = (1 / length) * value;
      const std::vector<Complex>& last = basis_.emplace_back(next);
      for (std::size_t k = 0; k < last.size(); ++k) {
        for (const auto [to, value] : whole.columns_[patterns_[k]]) image[to] += value * last[k];
      }
      double diagonal = 0;
      for (std::size_t k = 0; k < last.size(); ++k) {
        next[k] = std::exchange(image[patterns_[k]], {});
        if (step > 0) next[k] += -length * basis_[step - 1][k];
        diagonal += real_dot(last[k], next[k]);
      }
      for (std::size_t k = 0; k < last.size(); ++k) next[k] += -diagonal * last[k];
      tridiagonal.push_back({step, step, {diagonal, 0}});
      length = length_of(next);
      if (length < 1e-9) break;
    }
    gather(Levels(tridiagonal, consecutive(0, static_cast<int>(basis_.size()))));
  }

  [[nodiscard]] const Weights& weights() const { return weights_; }
  // The part of the first state that lies in this level.
  [[nodiscard]] State component(int level) const {
    State state(all_patterns_);
    for (std::size_t step = 0; step < basis_.size(); ++step) {
      for (std::size_t k = 0; k < patterns_.size(); ++k)
        state[patterns_[k]] += components_[level][step] * basis_[step][k];
    }
    return state;
  }

 private:
  void gather(const Levels& levels) {
    constexpr double kSameLevel = 1e-8;
    // Rounding leaves this much in levels that the state has no part in.
    constexpr double kNoWeight = 1e-16;
    for (int k = 0; k < levels.count(); ++k) {
      const double first = levels.amplitude(k, 0).re;
      if (first * first < kNoWeight) continue;
      if (components_.empty() || levels.energies[k] > weights_.energies.back() + kSameLevel) {
        weights_.energies.push_back(levels.energies[k]);
        weights_.weights.push_back(0);
        components_.emplace_back(levels.count());
      }
      weights_.weights.back() += first * first;
      for (int step = 0; step < levels.count(); ++step)
        components_.back()[step] += first * levels.amplitude(k, step).re;
    }
  }

  std::vector<int> patterns_;
  Index all_patterns_;
  std::vector<std::vector<Complex>> basis_;
  Weights weights_;
  std::vector<std::vector<double>> components_;  // of each level, in that basis
};

ManyBody::ManyBody(const AllTerms& terms, const ActiveSpace& space)
    : orbitals_(static_cast<int>(space.orbitals.size())),
      flavors_(space.flavors),
      columns_(std::size_t{1} << orbitals_) {
  const OneBody single = projected_on(terms.fock_operator(density_of(space.core)), space.orbitals);
  const std::vector<OneBody> pairs = pair_terms(terms, space.orbitals);
  LinkedSets sectors(1 << orbitals_);
  for (int from = 0; from < 1 << orbitals_; ++from) {
    if (!has_particles(from, space)) continue;
    OneBody column;
    // The operators in the order in which they act; the first half remove particles.
    const auto add = [&](std::initializer_list<int> steps, Complex value) {
      int to = from;
      for (std::size_t k = 0; const int orbital : steps) {
        if (holds(to, orbital) != (2 * k++ < steps.size())) return;
        value = toggle(to, orbital) * value;
      }
      column.push_back({to, from, value});
    };
    for (const auto [p, q, value] : single) add({q, p}, value);
    for (int k = 0; k < std::ssize(pairs); ++k) {
      if (!holds(from, k / orbitals_) || !holds(from, k % orbitals_)) continue;
      for (const auto [p, r, value] : pairs[k]) add({k / orbitals_, k % orbitals_, r, p}, value);
    }
    for (const Element& element : merged(std::move(column))) {
      columns_[from].push_back({element.row, element.value});
      sectors.link(from, element.row);
    }
  }
  sectors_ = sectors.sets();
  std::erase_if(sectors_, [&](const auto& sector) { return !has_particles(sector[0], space); });
}

std::vector<ManyBody::Likeness> ManyBody::low_states(double window) const {
  constexpr int kLevelsOfSector = 3;
  constexpr std::size_t kMostSectors = 8;
  State start(columns_.size());
  // A complex combination of degenerate states may be a single determinant where no real one is.
  const auto search = [&](const std::vector<int>& sector, bool is_complex) {
    for (const int pattern : sector) {
      const auto [re, im] = RandomStream{1, 0}.normal(Purpose::kTrialOrbitals, 0, pattern);
      start[pattern] = {re, is_complex ? im : 0};
    }
    return Krylov(*this, sector, start);
  };
  std::vector<std::pair<double, std::size_t>> lowest;
  lowest.reserve(sectors_.size());
  for (std::size_t k = 0; k < sectors_.size(); ++k)
    lowest.emplace_back(search(sectors_[k], false).weights().energies.front(), k);
  std::ranges::sort(lowest);
  const double highest = lowest.front().first + window;
  std::erase_if(lowest, [&](const auto& sector) { return sector.first > highest; });
  lowest.resize(std::min(lowest.size(), kMostSectors));

  std::vector<Likeness> found;
  for (const bool is_complex : {false, true}) {
    const Index first = std::ssize(found);
    for (const auto& [energy, number] : lowest) {
      const Krylov krylov = search(sectors_[number], is_complex);
      const std::vector<double>& energies = krylov.weights().energies;
      for (int k = 0; k < std::min<Index>(kLevelsOfSector, std::ssize(energies)); ++k) {
        if (energies[k] <= highest)
          found.push_back({energies[k], nearest_determinant(krylov.component(k))});
      }
    }
    std::ranges::stable_sort(std::span(found).subspan(first), {}, &Likeness::energy);
  }
  return found;
}

// Takes out the fullest natural orbital, and goes on with what is left. The overlap is the product
// of those occupations, so it never vanishes, even for a state that is two determinants in one.
std::vector<Wave> ManyBody::nearest_determinant(State state) const {
  std::vector<Wave> orbitals;
  const auto largest = std::ranges::max_element(state, {}, [](Complex z) { return abs2(z); });
  const int particles = count_of(static_cast<int>(largest - state.begin()));
  while (std::ssize(orbitals) < particles) {
    const double norm = 1 / abs2(length_of(state));
    std::vector<Complex> density(Index{orbitals_} * orbitals_);
    for (int from = 0; from < std::ssize(state); ++from) {
      for (int k = 0; abs2(state[from]) > 0 && k < orbitals_ * orbitals_; ++k) {
        const int p = k / orbitals_;
        const int q = k % orbitals_;
        if (!holds(from, q) || (p != q && holds(from, p))) continue;
        int to = from;
        const double sign = toggle(to, q);
        const double both = sign * toggle(to, p);
        density[k] += both * norm * (conj(state[to]) * state[from]);
      }
    }
    // Slightly different energies keep equally full orbitals of two sectors from mixing.
    OneBody emptiness;
    for (int k = 0; k < orbitals_ * orbitals_; ++k) {
      const int p = k / orbitals_;
      emptiness.push_back({k % orbitals_, p, -density[k]});
      if (p == k % orbitals_) emptiness.push_back({p, p, {1e-6 * std::sqrt(p + 1.0), 0}});
    }
    std::pair<double, Wave> fullest{HUGE_VAL, {}};
    for (int flavor = 0; flavor <= std::ranges::max(flavors_); ++flavor) {
      std::vector<int> modes = consecutive(0, orbitals_);
      std::erase_if(modes, [&](int p) { return flavors_[p] != flavor; });
      if (modes.empty()) continue;
      if (const Levels levels(emptiness, modes); levels.energies.front() < fullest.first)
        fullest = {levels.energies.front(), levels.wave(0, orbitals_)};
    }
    state = ladder(orbitals.emplace_back(fullest.second), false, state);
  }
  return orbitals;
}

Weights ManyBody::weights_of(const std::vector<Wave>& determinant) const {
  State state(columns_.size());
  state.front() = {1, 0};
  for (const Wave& orbital : determinant) state = ladder(orbital, true, state);
  std::vector<int> patterns;
  for (const std::vector<int>& sector : sectors_) {
    if (std::ranges::any_of(sector, [&](int k) { return magnitude(state[k]) > kNegligible; }))
      patterns.insert(patterns.end(), sector.begin(), sector.end());
  }
  return Krylov(*this, std::move(patterns), state).weights();
}

}  // namespace dqmc
