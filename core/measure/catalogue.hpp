#pragma once

#include "core/measure/channel.hpp"
#include "core/measure/correlators.hpp"
#include "core/measure/measurement.hpp"
#include "core/measure/options.hpp"
#include "core/sampler/sampler.hpp"

namespace dqmc {

// Two operators whose correlator can be measured, most often the same one twice.
struct Probe {
  Channel channel;  // with no outputs
  std::string later_symbol;
  std::string earlier_symbol;
  bool is_complex = false;  // whether its mean can have an imaginary part
  Axis kinds{"orbital", 1};
  Axis anchors{"site", 0};
  // The observable of its mean at each anchor; empty if symmetry makes that 0.
  std::string means;
  // A twist may be spread over the cells, so that the operator is periodic. These are then its
  // angles for each cell, and the operator without them.
  Vector twist{};
  SharedOperator untwisted_from;
  // Whether it exists at this anchor; empty for all.
  std::function<bool(int anchor)> exists;
  std::function<bool(int anchor)> earlier_exists;  // if the two operators differ in that
};

using Formula = std::function<Correlator(const Means&)>;
// For observables in r that are means over the pairs that exist, the sums over all pairs.
using WrappedSums = std::map<std::string, std::shared_ptr<const Formula>>;

// A run's observables, in order, and the channels that measure them. Each observable is declared
// once, and either estimator then writes it.
class Catalogue {
 public:
  Catalogue(SharedFermions fermions, MeasureOptions options);

  [[nodiscard]] const SharedFermions& fermions() const { return fermions_; }
  [[nodiscard]] const Lattice& lattice() const { return fermions_->lattice; }
  // Null for a bond table.
  [[nodiscard]] const std::shared_ptr<const Crystal>& crystal() const { return crystal_; }
  // Whether the model has the symmetry of translation.
  [[nodiscard]] bool cells_are_alike() const {
    return crystal_ && crystal_->periodic() && fermions_->is_homogeneous;
  }
  // Whether displacements end at an open edge.
  [[nodiscard]] bool unwraps() const {
    return crystal_ && !crystal_->periodic() && !options_.wrap_open.value_or(false);
  }
  [[nodiscard]] const MeasureOptions& options() const { return options_; }
  [[nodiscard]] bool has_group(const char* group) const { return options_.groups.contains(group); }
  [[nodiscard]] bool has(std::string_view name) const;

  // At equal times, and in τ if that is measured.
  [[nodiscard]] std::vector<bool> times() const {
    return options_.time_displaced ? std::vector{false, true} : std::vector{false};
  }
  static std::string suffix(bool in_tau) { return in_tau ? "_tau" : ""; }
  [[nodiscard]] Axis tau() const { return {"tau", fermions_->time.window() + 1}; }
  // Whether there are integrals over τ, which need β.
  [[nodiscard]] bool integrates() const {
    return options_.time_displaced && fermions_->time.is_thermal();
  }
  // Of times(), those at which a correlator has sums over all its sites.
  [[nodiscard]] std::vector<bool> times_of_sums() const {
    return integrates() ? std::vector{false, true} : std::vector{false};
  }
  // `kind` is r for displacements, q or k for momenta, and empty for cells. Several `kinds` come
  // first, twice.
  [[nodiscard]] std::vector<Axis> axes(const std::string& kind, bool in_tau,
                                       const Axis& kinds = {}) const;

  // With sums over its anchors divided by the number of sites.
  [[nodiscard]] Probe probe(const Operator& op, const std::string& symbol) const;
  // Lets a user ask for more of it by this name.
  void offer(const std::string& name, Probe probe) { probes_[name] = std::move(probe); }
  [[nodiscard]] const std::map<std::string, Probe>& offered() const { return probes_; }

  // A plain average of what the sampler knows.
  void add_statistic(const std::string& name, const std::string& definition,
                     std::vector<Axis> axes = {});
  // A function of the means of earlier observables, or without one, what another plan measures.
  void add(const std::string& name, const std::string& definition, std::vector<Axis> axes = {},
           Derive derive = {});
  void add_plan(MeasurementPlan plan) { plans_.push_back(std::move(plan)); }
  // It sees the whole catalogue, with the user's observables, and may throw Refusal.
  void add_check(std::function<void(const Catalogue&)> check) {
    checks_.push_back(std::move(check));
  }
  // One that reads what the estimator has just written.
  void add_last_plan(MeasurementPlan plan) { last_plans_.push_back(std::move(plan)); }

  // The sum of these operators' means over their anchors, divided by `count`, or else by ndim.
  void add_mean(const std::string& name, const std::string& definition,
                const std::vector<Operator>& parts, int count = 0);
  void add_each(const std::string& name, const std::string& definition, std::vector<Axis> axes,
                const Operator& op);
  // Removes such a mean, for a caller that measures it in another way, and returns its channels.
  std::vector<Channel> take_mean(const std::string& name);
  // One of a correlator's sums, such as &Channel::uniform.
  void add_sum(std::string Channel::* sum, const Probe& probe, bool in_tau, const std::string& name,
               const std::string& definition, const std::vector<Axis>& axes = {});
  void set_wrapped_sum(const std::string& name, Formula formula) {
    wrapped_sums_[name] = std::make_shared<const Formula>(std::move(formula));
  }
  [[nodiscard]] const WrappedSums& wrapped_sums() const { return wrapped_sums_; }

  // Those so far, for the caller to amend.
  std::vector<Observable>& list() { return list_; }
  [[nodiscard]] ObservableSet observables() const { return ObservableSet(list_); }
  void check() const {
    for (const auto& own : checks_) own(*this);
  }
  [[nodiscard]] const std::vector<Channel>& channels() const { return channels_; }
  // What writes them all.
  [[nodiscard]] std::vector<MeasurementPlan> plans(const Sampler& sampler) const;

 private:
  [[nodiscard]] Channel channel_of(const Operator& op) const;

  SharedFermions fermions_;
  std::shared_ptr<const Crystal> crystal_;
  MeasureOptions options_;
  std::vector<Observable> list_;
  std::vector<Channel> channels_;
  std::vector<MeasurementPlan> plans_;
  std::vector<MeasurementPlan> last_plans_;
  std::vector<std::function<void(const Catalogue&)>> checks_;
  std::map<std::string, Probe> probes_;
  WrappedSums wrapped_sums_;
};

}  // namespace dqmc
