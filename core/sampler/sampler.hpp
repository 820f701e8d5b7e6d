#pragma once

#include "core/field/continuous_field.hpp"
#include "core/field/discrete_field.hpp"
#include "core/sampler/update.hpp"

namespace dqmc {

// How a sweep's time is found from a trial with fewer slices.
struct CostLaw {
  double sweeps_to_settle;
  double power_of_ltrot;
};

using SharedFermions = std::shared_ptr<const Fermions>;

// Some fields, and the sweep that samples them.
class Sampler : public ChainPart {
 public:
  // Without values.
  [[nodiscard]] StoredField field() const {
    int components = discrete ? static_cast<int>(discrete->vertices.size()) : 0;
    for (const ContinuousField& kind : continuous) components += kind.components;
    return {discrete ? discrete->name : continuous.front().name, components,
            continuous.empty() ? StoredField::Values(StoredField::Discrete{})
                               : StoredField::Continuous{}};
  }
  [[nodiscard]] bool holds_insertions(const Algorithm& algorithm) const {
    return discrete && algorithm.has_bridge;
  }
  // Whether its updates have the exact G at hand. If not, it can solve for vectors, and split τ.
  [[nodiscard]] bool keeps_green() const { return discrete.has_value(); }
  // Whether that G is complex.
  [[nodiscard]] bool is_complex() const { return !discrete || discrete->is_complex; }
  // Whether the field has come arbitrarily close to zeros of det M.
  [[nodiscard]] virtual bool meets_zeros(const ChainState& /*state*/) const { return false; }
  // The fewest that keep the device busy.
  [[nodiscard]] virtual int saturating_walkers(const Backend& backend, int time_ranks) const = 0;
  [[nodiscard]] virtual CostLaw cost_law() const = 0;
  // Whether it can measure fields whose weight has no zeros, and make up for that.
  [[nodiscard]] virtual bool offers_bridge() const { return false; }
  // Whether its parts can tell when a warm-up has been long enough.
  [[nodiscard]] virtual bool judges_warmup() const { return false; }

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
