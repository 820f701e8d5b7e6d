#pragma once

#include "core/field/continuous_field.hpp"
#include "core/field/discrete_field.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// What a sweep's time depends on, so that a trial with fewer slices gives it.
struct CostLaw {
  double sweeps_to_settle;
  double power_of_ltrot;
  bool measures_within_sweep = false;  // at next to no cost
  bool has_many_walkers = false;       // when they fill a GPU
};

using SharedFermions = std::shared_ptr<const Fermions>;

// Some fields, and the sweep that samples them.
class Sampler : public ChainPart {
 public:
  // Without values.
  [[nodiscard]] virtual StoredField stored_field(const SamplerOptions& /*options*/) const {
    return field();
  }
  // The same as far as the model alone decides it.
  [[nodiscard]] virtual StoredField field() const {
    int components = discrete ? static_cast<int>(discrete->vertices.size()) : 0;
    for (const ContinuousField& kind : continuous) components += kind.components;
    return {discrete ? discrete->name : continuous.front().name, components,
            continuous.empty() ? StoredField::Values(StoredField::Discrete{})
                               : StoredField::Continuous{}};
  }
  [[nodiscard]] bool holds_insertions(const Algorithm& algorithm) const {
    return discrete && algorithm.reweights;
  }
  // For each component of that: its field's number, its count of values or 0 if it is continuous,
  // and for a discrete one its layer and its first mode there.
  [[nodiscard]] virtual std::vector<std::int64_t> layout() const;
  // Why it has no use for a key of the config, as section.key; empty if it has.
  [[nodiscard]] virtual std::string refusal_of(std::string_view key) const = 0;
  [[nodiscard]] bool takes(std::string_view key) const { return refusal_of(key).empty(); }
  // Whether its exact G is complex.
  [[nodiscard]] virtual bool is_complex() const { return !discrete || discrete->is_complex; }
  // Whether its results have the bias of a constraint.
  [[nodiscard]] virtual bool is_constrained() const { return false; }
  // Whether the field has come arbitrarily close to zeros of det M.
  [[nodiscard]] virtual bool meets_zeros(const ChainState& /*state*/) const { return false; }
  // The fewest that keep the device busy.
  [[nodiscard]] virtual int saturating_walkers(const Backend& backend, int time_ranks) const = 0;
  [[nodiscard]] virtual CostLaw cost_law() const = 0;
  // Whether it can measure fields whose weight has no zeros, and make up for that.
  [[nodiscard]] virtual bool can_reweight() const { return false; }
  // The sweeps of all walkers together before an automatic warm-up is first judged.
  [[nodiscard]] virtual Index first_samples() const { return 384; }
  // The sweeps at the start of that warm-up that it does more cheaply in its first one.
  [[nodiscard]] virtual Index head_start() const { return 0; }
  // What one measurement of a walker counts for in the least length of a run.
  [[nodiscard]] virtual double worth_of_sample(const SamplerOptions& /*options*/) const {
    return 1;
  }

  // Itself, the tuners and the updates.
  [[nodiscard]] std::vector<const ChainPart*> parts() const {
    std::vector<const ChainPart*> all{this};
    for (const auto& tuner : tuners) all.push_back(tuner.get());
    for (const auto& update : updates) all.push_back(update.get());
    return all;
  }
  [[nodiscard]] std::vector<std::string> move_names() const {
    std::vector<std::string> names;
    for (const auto& update : updates)
      std::ranges::move(update->moves(), std::back_inserter(names));
    return names;
  }

  SharedFermions fermions;
  std::optional<DiscreteField> discrete;
  std::vector<ContinuousField> continuous;
  std::vector<std::shared_ptr<const ChainPart>> tuners;
  // In the order of a sweep.
  std::vector<std::shared_ptr<const Update>> updates;

 protected:
  // The rows of layout() for these.
  [[nodiscard]] std::vector<std::int64_t> layout_of(const std::vector<Vertex>& vertices) const;
  // For parallel.time_ranks, under this sampler.type.
  [[nodiscard]] std::string refusal_to_split_time(std::string_view type) const;
};

// The moves and the trajectory of each continuous field, then world-line moves, and one proposal
// for each value of the discrete field. The run stores the decoupling that made that.
std::shared_ptr<Sampler> local_sampler(const SharedFermions& fermions, const DiscreteField& field,
                                       DecouplingOptions decoupling,
                                       std::vector<ContinuousField> continuous = {});
// One trajectory, and then the field's global moves.
std::shared_ptr<Sampler> hmc_sampler(const SharedFermions& fermions, const ContinuousField& field,
                                     bool has_exact_forces = false);

}  // namespace dqmc
