// What a run reports. A measured observable is averaged into bins; a derived one is a function of
// the means of observables listed before it.
#pragma once

#include <functional>
#include <set>
#include <span>
#include <string>
#include <vector>

#include "core/base/scalar.hpp"
#include "core/sampler/sweep.hpp"

namespace dqmc {

struct Axis {
  std::string name;
  Index length = 1;
};

class Means;
using Derive = std::function<void(const Means&, std::span<double>)>;

struct Observable {
  std::string name;
  std::string definition;
  std::vector<Axis> axes;
  Derive derive;     // empty if measured
  Index offset = 0;  // measured observables come first, so their offsets also hold within a bin
  bool sign_weighted = true;  // the sampler's statistics are plain averages
  // A file's derived observable whose formula this program lacks; its stored bins stand in.
  bool from_pseudo_values = false;
  // Of a measured one: next to a zero of det M, a sample grows as this power of 1/det.
  int poles = 0;
  // Measured observables that contain the same terms, and so the same rare samples.
  std::vector<std::string> alike;
  // An estimate of an error that no number of sweeps lowers, such as a quadrature's, with its sign.
  // It is part of the error bar. Empty if there is none.
  Derive remainder;

  [[nodiscard]] Index size() const;
  [[nodiscard]] std::vector<Index> shape() const;
};

// Whether an observable of this name would be a response to a field, which a ground state lacks.
inline bool needs_beta(std::string_view name) {
  return name.starts_with("chi_") || name == "compressibility" || name == "superfluid_stiffness";
}

// The mean of what the samples count for, where that is not 1 for each. It divides the sign.
inline bool is_mean_weight(std::string_view name) {
  return name == kSampleWeight.name || name == kPopulationWeight.name;
}

// The course of a release repeats what its walkers' energy shows, in many more numbers.
inline bool is_course_of_release(std::string_view name) { return name.ends_with("_in_release"); }

using Names = std::set<std::string, std::less<>>;

class ObservableSet {
 public:
  ObservableSet() = default;
  explicit ObservableSet(std::vector<Observable> list);

  [[nodiscard]] const std::vector<Observable>& list() const { return list_; }
  [[nodiscard]] const Observable* find(std::string_view name) const;
  // Null if each sample counts for 1.
  [[nodiscard]] const Observable* mean_weight() const;
  [[nodiscard]] Index measured_length() const { return measured_length_; }
  [[nodiscard]] Index length() const { return length_; }
  // The measured scalars, in their order, and those derived from them alone.
  [[nodiscard]] ObservableSet scalars() const;
  // The same with the statistics, among which are the sums of each further chain.
  [[nodiscard]] ObservableSet summary() const;
  // What each observable of the list is derived from, in one step.
  [[nodiscard]] std::vector<Names> sources() const;
  // The chosen ones, the sign, and all that they are derived from.
  [[nodiscard]] ObservableSet needed_for(
      const std::function<bool(const Observable&)>& chosen) const;
  // These names, and those of all that is derived from one of them.
  [[nodiscard]] Names with_dependents(Names names) const;
  // Where the measured observables of a subset lie in this one.
  [[nodiscard]] std::vector<Index> offsets_of(const ObservableSet& subset) const;
  // The same for scalars(), which is slower to find.
  [[nodiscard]] std::vector<Index> offsets_of_scalars() const;

  // Extends the measured means by the derived ones.
  [[nodiscard]] std::vector<double> completed(std::vector<double> measured) const;
  // At those values, and laid out like them.
  [[nodiscard]] std::vector<double> remainders(std::span<const double> values) const;

 private:
  [[nodiscard]] ObservableSet from_measured(
      const std::function<bool(const Observable&)>& may_keep) const;

  std::vector<Observable> list_;
  Index measured_length_ = 0;
  Index length_ = 0;
};

// Values by name.
class Means {
 public:
  Means(const ObservableSet& set, std::span<const double> values) : set_(set), values_(values) {}
  [[nodiscard]] bool has(std::string_view name) const { return set_.find(name) != nullptr; }
  std::span<const double> operator[](std::string_view name) const;
  // The names asked for so far.
  [[nodiscard]] const std::vector<std::string_view>& asked() const { return asked_; }

 private:
  const ObservableSet& set_;
  std::span<const double> values_;
  mutable std::vector<std::string_view> asked_;
};

}  // namespace dqmc
