#pragma once

#include <map>
#include <set>
#include <string>
#include <vector>

#include "core/lattice/crystal.hpp"

namespace dqmc {

enum class Estimator : std::uint8_t { kExact, kStochastic };

// amplitude · c†_i S c_j + h.c., or for a pair amplitude · c_i c_j. Site i is orbital `from` of the
// cell `at` from the operator's own, and j is orbital `to` of the cell `offset` further on.
struct OperatorTerm {
  int from = 0;
  int to = 0;
  Offset at{};
  Offset offset{};
  Complex amplitude{1, 0};
  SpinMatrix spin = SpinMatrix::kIdentity;
  std::optional<std::array<int, 2>> pair;  // its two flavours
};

struct OperatorDefinition {
  std::vector<OperatorTerm> terms;
  std::string text;  // the same in YAML
};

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

  bool thermodynamics = false;
  std::optional<int> couplings;                     // the nodes of its integral
  std::map<std::string, std::vector<int>> regions;  // their sites, from 0 and in order
  std::set<std::pair<std::string, std::string>> mutual_information;

  [[nodiscard]] bool needs_companions() const { return thermodynamics || !regions.empty(); }
};

}  // namespace dqmc
