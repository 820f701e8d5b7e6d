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

// A spin has the mean 0.
double gaussian_mean(const FieldPolynomial& polynomial, const std::vector<double>& widths) {
  double sum = 0;
  for (const auto& [factors, coefficient] : polynomial) {
    double product = coefficient;
    for (auto next = factors.begin(); next != factors.end();) {
      const int own = next->component;
      int power = 0;
      for (; next != factors.end() && next->component == own; ++next) ++power;
      product *= power % 2 == 0 && own < std::ssize(widths) ? std::pow(widths[own], power) : 0;
      for (int odd = power - 1; odd > 1; odd -= 2) product *= odd;
    }
    sum += product;
  }
  return sum;
}

}  // namespace

HarmonicPart::HarmonicPart(const BosonSystem& system, double beta)
    : system_(system), widths_(system.scalars(), 1) {
  constexpr int kRounds = 60;
  constexpr double kDamping = 0.2;
  constexpr double kMostRatio = 8;
  for (const FieldPolynomial& force : derivatives_of(system.potential, system.scalars())) {
    hessian_.push_back(derivatives_of(force));
    std::erase_if(hessian_.back(), [&](const auto& own) { return own.first >= system.scalars(); });
  }
  for (int round = 0; round < kRounds; ++round) {
    std::vector<double> next = widths_;
    for (int k = 0; k < system.scalars(); ++k) {
      if (!hessian_[k].contains(k)) continue;
      const double omega = frequency(k);
      const double aim =
          1 / std::sqrt(2 * system.kind_of(k).mass * omega * std::tanh(beta * omega / 2));
      next[k] *=
          omega > 0 ? std::pow(std::min(aim / widths_[k], kMostRatio), kDamping) : 1 + kDamping;
    }
    widths_ = std::move(next);
  }
  for (int k = 0; k < system.scalars(); ++k) {
    double uniform = 0;
    for (const auto& [other, spring] : springs(k)) uniform += spring;
    const bool is_held =
        uniform > kNegligibleCurvature + system.kind_of(k).mass * abs2(frequency(k)) / 100;
    centres_.push_back(is_held ? system.mean_forces[k] / uniform : 0);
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
  const auto changes = [&](const FieldPolynomial& own) {
    const double before = value_at(own, here);
    return std::abs(value_at(own, there) - before) > kRounding * (1 + std::abs(before));
  };
  if (curvature >= 0 && !changes(system_.potential) &&
      std::ranges::none_of(system_.drives, changes, &Drive::function))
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
