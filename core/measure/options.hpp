#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/measure/cell_operator.hpp"

namespace dqmc {

enum class Estimator : std::uint8_t { kExact, kStochastic };

// Q = Σ_R cos(2π wave·R) O_R.
struct TotalOptions {
  OperatorDefinition op;
  Vector wave{};
  std::optional<std::vector<int>> cells;  // in order; empty for all
  std::vector<double> angles;
  bool distribution = false;
  std::string text;  // the same in YAML
};

// The total currents whose correlators are measured.
enum class TotalCurrents : std::uint8_t { kNone, kCharge, kChargeAndEnergy };

struct MeasureOptions {
  std::optional<Estimator> estimator;  // empty for auto
  int noise_vectors = 8;
  bool time_displaced = true;
  std::set<std::string> groups;
  int every = 1;
  // Whether the samples come from a weight that is kinder than the true one, and are weighted for
  // that. It is never set for a sampler that has none.
  bool reweights = false;
  bool reweighting_is_named = false;
  // Whether r wraps round an open direction too. Empty is false, but for a run that began with
  // true.
  std::optional<bool> wrap_open;
  // Whether values that a symmetry relates are averaged. Empty is true, but for a run that began
  // with false.
  std::optional<bool> symmetrize;

  // The user's operators that are measured; among them are all that the keys below name.
  std::map<std::string, OperatorDefinition> operators;
  std::set<std::pair<std::string, std::string>> correlators;
  // Names of the user's operators, or of the model's.
  std::set<std::string> site_resolved;
  std::set<std::string> unwrapped;
  std::set<std::string> vertex;
  std::map<std::string, OperatorDefinition> means;  // further ones, without their correlators
  std::map<std::string, Vector>
      ratios;  // the wave vector of some of `operators`, in turns per cell

  std::map<std::string, TotalOptions> totals;
  int snapshots = 0;  // of each walker in a measurement
  TotalCurrents transport = TotalCurrents::kNone;
  bool condensate = false;

  bool thermodynamics = false;
  std::optional<int> couplings;                     // the nodes of its integral
  std::map<std::string, std::vector<int>> regions;  // their sites, from 0 and in order
  std::set<std::pair<std::string, std::string>> mutual_information;

  // A key that asks for more than noise vectors can give; empty if there is none.
  [[nodiscard]] std::string key_for_exact_green() const;
  // Whether it asks for anything that is no built-in correlator or mean.
  [[nodiscard]] bool has_own_observables() const {
    return !operators.empty() || !means.empty() || !site_resolved.empty() || !unwrapped.empty() ||
           !vertex.empty() || !totals.empty() || !key_for_exact_green().empty();
  }
  [[nodiscard]] bool needs_companions() const { return thermodynamics || !regions.empty(); }
};

}  // namespace dqmc
