// What a run reports. A measured observable is averaged into bins; a derived one is a function of
// the means of observables listed before it.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

#include "core/config/config.hpp"

namespace dqmc {

struct Axis {
  std::string name;
  Index length;
};

class Means;

struct Observable {
  std::string name;
  std::string definition;
  std::vector<Axis> axes;
  std::function<void(const Means&, std::span<double>)> derive;  // empty if measured
  Index offset = 0;  // measured observables come first, so their offsets also hold within a bin

  [[nodiscard]] Index size() const;
  [[nodiscard]] std::vector<Index> shape() const;
};

class ObservableSet {
 public:
  explicit ObservableSet(std::vector<Observable> list);

  [[nodiscard]] const std::vector<Observable>& list() const { return list_; }
  [[nodiscard]] const Observable* find(std::string_view name) const;
  [[nodiscard]] Index measured_length() const { return measured_length_; }
  [[nodiscard]] Index length() const { return length_; }
  // Extends the measured means by the derived ones.
  [[nodiscard]] std::vector<double> completed(std::vector<double> measured) const;

 private:
  std::vector<Observable> list_;
  Index measured_length_ = 0;
  Index length_ = 0;
};

// Values by name.
class Means {
 public:
  Means(const ObservableSet& set, std::span<const double> values) : set_(set), values_(values) {}
  std::span<const double> operator[](std::string_view name) const;

 private:
  const ObservableSet& set_;
  std::span<const double> values_;
};

// Statistics of the sampler are plain averages; all others are weighted by the sign.
bool is_sampler_statistic(std::string_view name);

ObservableSet gauge_observables(const Config& config);

}  // namespace dqmc
