// Correlations are taken about the mean of all chains, so chains that disagree look correlated, as
// they do to R̂. Bins are tested as they are, which shows a few chains that are stuck far from the
// rest, and by their ranks, which no rare large sample can mask (Vehtari et al., arXiv:1903.08008).
#include "core/stats/mixing.hpp"

#include <algorithm>
#include <numeric>

#include "core/stats/jackknife.hpp"

namespace dqmc {
namespace {

// Few chains show less, so each must cover this many times as many correlation times.
int pieces_of_chain(int groups) { return std::clamp(16 / groups, 1, 4); }

// With mean 0 and variance 1.
std::vector<double> standardized(std::vector<double> values) {
  const auto count = static_cast<double>(values.size());
  const double mean = std::reduce(values.begin(), values.end()) / count;
  double variance = 0;
  for (double& value : values) variance += abs2(value -= mean) / count;
  for (double& value : values) value /= variance > 0 ? std::sqrt(variance) : 1;
  return values;
}

std::vector<double> ranks_of(std::vector<double> values) {
  std::vector<double> sorted = values;
  std::ranges::sort(sorted);
  for (double& value : values) {
    const auto equal = std::ranges::equal_range(sorted, value);
    value = static_cast<double>((equal.begin() - sorted.begin()) + (equal.end() - sorted.begin()));
  }
  return values;
}

// Of neighbouring means over this many times τ, where single samples are correlated as e^{−t/τ}.
double correlation_of_means(double times) {
  return abs2(std::expm1(-times)) / (2 * (times + std::expm1(-times)));
}

// One quantity, as [rows, groups], with mean 0 and variance 1.
class Series {
 public:
  Series(std::vector<double> values, Index groups)
      : values_(standardized(std::move(values))), groups_(groups) {}

  [[nodiscard]] Series in_batches(Index rows) const {
    std::vector<double> sums(this->rows() / rows * groups_);
    for (Index k = 0; k < std::ssize(sums) * rows; ++k)
      sums[k / groups_ / rows * groups_ + k % groups_] += values_[k];
    return {std::move(sums), groups_};
  }
  [[nodiscard]] Series ranks() const { return {ranks_of(values_), groups_}; }
  [[nodiscard]] Index rows() const { return std::ssize(values_) / groups_; }
  [[nodiscard]] double pairs() const { return static_cast<double>((rows() - 1) * groups_); }
  [[nodiscard]] double correlation() const {
    return std::inner_product(values_.begin() + groups_, values_.end(), values_.begin(), 0.0) /
           pairs();
  }
  // The slope in time, over its standard deviation.
  [[nodiscard]] double drift() const {
    const double memory = std::clamp(correlation(), 0.0, 0.95);
    const auto time = [&](Index row) { return static_cast<double>(2 * row + 1 - rows()); };
    double slope = 0;
    for (Index k = 0; k < std::ssize(values_); ++k) slope += time(k / groups_) * values_[k];
    double variance = 0;
    for (Index i = 0; i < rows(); ++i) {
      for (Index j = 0; j < rows(); ++j)
        variance += time(i) * time(j) * std::pow(memory, std::abs(i - j));
    }
    return std::abs(slope) / std::sqrt(variance * static_cast<double>(groups_));
  }

 private:
  std::vector<double> values_;
  Index groups_;
};

// A slow part that has a small share of the variance stands out only in long batches.
bool has_settled(const Series& series, const Bins& bins, MixingTolerance tolerance) {
  constexpr double kFewestPairs = 12;
  constexpr Index kLongestBatch = 4;
  // A single large sample that is shared by two bins gives less.
  constexpr double kBeyondOneOutlier = 0.65;
  const double time = std::max(tolerance.longest_time / pieces_of_chain(bins.groups()), 0.5);
  for (Index rows = 1; rows <= kLongestBatch && 2 * rows <= series.rows(); ++rows) {
    const Series batches = series.in_batches(rows);
    if (batches.pairs() < kFewestPairs) break;
    const double allowed = correlation_of_means(static_cast<double>(rows * bins.width()) / time);
    const double limit =
        allowed + tolerance.of_correlation * (1 - abs2(allowed)) / std::sqrt(batches.pairs());
    const Series ranks = batches.ranks();
    if (batches.correlation() > std::max(limit, kBeyondOneOutlier) || ranks.correlation() > limit ||
        (rows == 1 && ranks.drift() > tolerance.of_drift))
      return false;
  }
  return true;
}

}  // namespace

Bins bins_for_mixing(int walkers, Index length, Index measurements, std::vector<double> means) {
  return {walkers, length, Index{8} * pieces_of_chain(Bins::groups_for(walkers)), measurements,
          std::move(means)};
}

std::optional<std::string> unsettled_observable(const ObservableSet& observables, const Bins& bins,
                                                MixingTolerance tolerance) {
  constexpr double kRounding = 1e-6;
  const Index rows = bins.measurements() / bins.width();
  if (rows < 2) return std::nullopt;
  const std::vector<double> all = deviations_of_bins(observables, {bins, 0, rows});
  for (const Observable& own : observables.list()) {
    if (!own.sign_weighted || is_course_of_release(own.name)) continue;
    for (Index k = 0; k < own.size(); ++k) {
      std::vector<double> values = picked(all, observables.length(), {own.offset + k});
      if (std::ranges::all_of(values, [](double value) { return std::isfinite(value); }) &&
          std::ranges::max(values) > kRounding &&
          !has_settled({std::move(values), bins.groups()}, bins, tolerance))
        return own.name;
    }
  }
  return std::nullopt;
}

}  // namespace dqmc
