#include "core/models/harmonic_part.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/backend/cpu/hermitian.hpp"
#include "core/base/error.hpp"
#include "core/base/random.hpp"

namespace dqmc {
namespace {

constexpr double kNegligibleCurvature = 1e-10;

// The potential's slope by its powers, if a scalar moves together with the others of its boson.
using Slopes = std::map<int, double>;

Slopes uniform_slopes(const FieldPolynomial& force, int scalar, int cells) {
  constexpr double kRounding = 1e-12;
  Slopes slopes;
  double size = 0;
  for (const auto& [factors, coefficient] : force) {
    const auto is_own = [&](FieldFactor own) { return own.component / cells == scalar / cells; };
    if (std::ranges::all_of(factors, is_own))
      slopes[static_cast<int>(factors.size())] += coefficient;
    size += factors.empty() ? 0 : std::abs(coefficient);
  }
  std::erase_if(slopes, [&](const auto& own) { return std::abs(own.second) <= kRounding * size; });
  return slopes;
}

// From the deepest on.
std::vector<double> wells_of(const Slopes& slopes) {
  constexpr int kPoints = 4000;
  if (slopes.empty()) return {};
  // Fujiwara's bound on the roots.
  const auto [highest, leading] = *slopes.rbegin();
  double reach = 0;
  for (const auto& [power, slope] : slopes) {
    if (power < highest)
      reach = std::max(reach, 2.5 * std::pow(std::abs(slope / leading), 1.0 / (highest - power)));
  }
  const auto potential = [&](double x) {
    double sum = 0;
    for (const auto& [power, slope] : slopes) sum += slope * std::pow(x, power + 1) / (power + 1);
    return sum;
  };
  std::vector<double> wells;
  const double step = 2 * reach / kPoints;
  std::array<double, 3> last{HUGE_VAL, -HUGE_VAL, -HUGE_VAL};
  for (int k = -kPoints / 2; k <= kPoints / 2 && reach > 0; ++k) {
    last = {last[1], last[2], potential(k * step)};
    if (last[1] < last[0] && last[1] <= last[2]) wells.push_back((k - 1) * step);
  }
  std::ranges::stable_sort(wells, {}, potential);
  return wells;
}

std::vector<double> centres_between(std::vector<double> wells) {
  if (wells.size() < 2) return wells.empty() ? std::vector{0.0} : wells;
  std::vector centres{(wells[0] + wells[1]) / 2};
  std::ranges::sort(wells);
  for (std::size_t k = 1; k < wells.size() && wells.size() > 2; ++k)
    centres.push_back((wells[k - 1] + wells[k]) / 2);
  return centres;
}

}  // namespace

// A spin has the mean 0.
double HarmonicPart::gaussian_mean(const FieldPolynomial& polynomial,
                                   const std::vector<double>& widths) const {
  double sum = 0;
  for (const auto& [factors, coefficient] : polynomial) {
    double product = coefficient;
    for (auto next = factors.begin(); next != factors.end();) {
      const int own = next->component;
      const bool is_scalar = own < std::ssize(widths);
      std::pair<double, double> moments{0, 1};  // of the power before, and of this one
      for (int power = 0; next != factors.end() && next->component == own; ++next, ++power)
        moments = {moments.second, is_scalar ? centres_[own].front() * moments.second +
                                                   power * abs2(widths[own]) * moments.first
                                             : 0};
      product *= moments.second;
    }
    sum += product;
  }
  return sum;
}

// The widths are found by bisection, since a wider Gaussian feels a stiffer spring.
HarmonicPart::HarmonicPart(const BosonSystem& system, double beta)
    : system_(system), widths_(system.scalars(), 1) {
  constexpr int kRounds = 30;
  constexpr double kFirstStep = 3;
  constexpr double kShrinking = 0.7;
  for (const FieldPolynomial& force : derivatives_of(system.potential, system.scalars())) {
    hessian_.push_back(derivatives_of(force));
    std::erase_if(hessian_.back(), [&](const auto& own) { return own.first >= system.scalars(); });
  }
  std::map<Slopes, std::vector<double>> known;  // cells are mostly alike
  for (const FieldPolynomial& force : derivatives_of(system.potential, system.scalars())) {
    const auto [entry, is_new] =
        known.try_emplace(uniform_slopes(force, static_cast<int>(centres_.size()), system.cells));
    if (is_new) entry->second = centres_between(wells_of(entry->first));
    centres_.push_back(entry->second);
  }
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> next = widths_;
    for (int k = 0; k < system.scalars(); ++k) {
      const double omega = frequency(k);
      const bool is_narrow =
          omega == 0 ||
          2 * system.kind_of(k).mass * omega * std::tanh(beta * omega / 2) * abs2(widths_[k]) < 1;
      if (hessian_[k].contains(k))
        next[k] *= std::exp((is_narrow ? 1 : -1) * kFirstStep * std::pow(kShrinking, round));
    }
    widths_ = std::move(next);
  }
}

double HarmonicPart::frequency(int scalar) const {
  const auto own = hessian_[scalar].find(scalar);
  const double spring = own != hessian_[scalar].end() ? gaussian_mean(own->second, widths_) : 0;
  return std::sqrt(std::max(spring, 0.0) / system_.kind_of(scalar).mass);
}

std::map<int, double> HarmonicPart::row(int scalar, const std::vector<double>& widths) const {
  std::map<int, double> values;
  for (const auto& [other, polynomial] : hessian_[scalar]) {
    if (const double mean = gaussian_mean(polynomial, widths); mean != 0) values[other] = mean;
  }
  return values;
}

// A mode without a spring can be held fixed only if nothing at all depends on it.
void HarmonicPart::require_free(const std::map<int, double>& direction, double curvature) const {
  constexpr double kRounding = 1e-8;
  std::vector<double> here(system_.coordinates());
  for (Index k = 0; k < std::ssize(here); ++k)
    here[k] = RandomStream{1, 0}.uniform(Purpose::kSymmetryTest, 0, k).first;
  std::vector<double> there = here;
  for (const auto& [own, step] : direction)
    there[own] += step / std::sqrt(system_.kind_of(own).mass);
  const auto change_of = [&](const FieldPolynomial& own) {
    return value_at(own, there) - value_at(own, here);
  };
  OneBody change;
  for (const Drive& drive : system_.drives) add_scaled(change, change_of(drive.function), drive.op);
  const auto is_felt = [](const Element& own) { return magnitude(own.value) > kRounding; };
  if (curvature >= 0 &&
      std::abs(change_of(system_.potential)) <=
          kRounding * (1 + std::abs(value_at(system_.potential, here))) &&
      std::ranges::none_of(merged(std::move(change)), is_felt))
    return;
  throw Refusal("model.terms",
                fmt::format("the potential of {0} is not bounded below: along one of its modes "
                            "nothing pulls it back; add a term such as {0}^2 or {0}^4",
                            system_.kind_of(direction.begin()->first).name));
}

// A deep double well is stiffer than the mean curvature says, about as stiff as the anharmonic
// part.
ScalarModes HarmonicPart::modes_of(int first, int count, bool is_diagonal) const {
  const std::vector<double> at_rest(widths_.size());
  const auto weighted = [&](int k, const std::vector<double>& widths) {
    std::map<int, double> values = row(first + k, widths);
    for (auto& [other, value] : values)
      value /= std::sqrt(system_.kind_of(first + k).mass * system_.kind_of(other).mass);
    return values;
  };
  std::vector<double> curvatures(count);
  std::vector<double> vectors(is_diagonal ? 0 : Index{count} * count);
  std::vector<Element> anharmonic;
  double scale = 0;
  for (int k = 0; k < count; ++k) {
    std::map<int, double> values = weighted(k, widths_);
    for (const auto& [other, value] : values) {
      (is_diagonal ? curvatures[k] : vectors[Index{k} * count + other - first]) = value;
      scale = std::max(scale, std::abs(value));
    }
    for (const auto& [other, value] : weighted(k, at_rest)) values[other] -= value;
    for (const auto& [other, value] : values) {
      if (value != 0 &&
          (is_diagonal ? other == first + k : other >= first && other < first + count))
        anharmonic.push_back({k, other - first, {value, 0}});
    }
  }
  if (!is_diagonal) curvatures = diagonalize_hermitian(count, vectors);
  std::vector<double> stiffness(count);
  for (const auto [i, j, value] : anharmonic) {
    if (is_diagonal) stiffness[i] = value.re;
    for (Index mode = 0; mode < count && !is_diagonal; ++mode)
      stiffness[mode] += vectors[mode * count + i] * value.re * vectors[mode * count + j];
  }
  ScalarModes modes{first, {}, std::move(vectors)};
  std::map<int, double> free;  // a mixture of all that have no spring
  double softest = 0;
  for (Index mode = 0; mode < count; ++mode) {
    const double square = std::max(curvatures[mode], stiffness[mode]);
    const bool has_spring = square > kNegligibleCurvature * scale;
    modes.frequencies.push_back(has_spring ? std::sqrt(square) : 0);
    if (has_spring) continue;
    softest = std::min(softest, curvatures[mode] + kNegligibleCurvature * scale);
    const double share = 1.1 + std::sin(mode);
    if (is_diagonal) free[first + static_cast<int>(mode)] = share;
    for (int k = 0; k < count && !is_diagonal; ++k)
      free[first + k] += share * modes.vectors[mode * count + k];
  }
  if (!free.empty()) require_free(free, softest);
  if (std::ranges::max(modes.frequencies) == 0)
    throw Refusal("bosons." + system_.kind_of(first).name,
                  "has no potential; give it one in model.terms, or leave it out");
  return modes;
}

std::vector<ScalarModes> HarmonicPart::normal_modes() const {
  constexpr int kMostCoupled = 8192;
  const int cells = system_.cells;
  std::vector<ScalarModes> blocks;
  for (int first = 0, end = 0; first < system_.scalars(); first = end) {
    end = first + cells;
    bool is_diagonal = true;
    for (int k = first; k < end; ++k) {
      for (const auto& [other, spring] : springs(k)) {
        is_diagonal = is_diagonal && other == k;
        end = std::max(end, (other / cells + 1) * cells);
      }
    }
    if (!is_diagonal && end - first > kMostCoupled)
      throw Refusal(
          "bosons." + system_.kind_of(first).name,
          fmt::format("springs join {} scalars, and the limit is {}", end - first, kMostCoupled));
    blocks.push_back(modes_of(first, end - first, is_diagonal));
  }
  return blocks;
}

}  // namespace dqmc
