#pragma once

#include <cstdint>
#include <string>
#include <variant>
#include <vector>

#include "core/stabilize/insertion.hpp"

namespace dqmc {

// The fields of one sampler's walkers, on the host. Each slice has the components of all of them in
// turn, as real numbers if any is continuous.
struct StoredField {
  using Discrete = std::vector<std::int8_t>;
  using Continuous = std::vector<double>;
  // [walkers, ltrot, components]; empty before the start is drawn.
  using Values = std::variant<Discrete, Continuous>;

  std::string name;
  int components;
  Values values;
  int replicas = 1;  // for each walker, in a row
  // What each walker holds besides; empty if it holds none yet.
  std::vector<Insertion> insertions;
  // Where the replicas are a population, it keeps only their last slices, and the rest of each
  // Lineage as numbers, of about so many bytes.
  int last_slices = 0;
  double lineage_bytes = 0;
  std::vector<double> lineages;

  [[nodiscard]] bool is_population() const { return last_slices > 0; }
  [[nodiscard]] int slices(int ltrot) const { return is_population() ? last_slices : ltrot; }

  [[nodiscard]] bool is_drawn() const {
    return !lineages.empty() || std::visit([](const auto& own) { return !own.empty(); }, values);
  }
  // Of one walker.
  [[nodiscard]] double bytes(int ltrot) const {
    return (std::holds_alternative<Discrete>(values) ? 1.0 : 8.0) * components * slices(ltrot) *
               replicas +
           lineage_bytes;
  }
  // For a new start. Walkers take the old ones' values in turn, and each slice takes those at the
  // same fraction of β, which keeps a world line's moment and an angle's winding. Populations
  // begin anew from their trial state.
  void resample(int old_ltrot, int walkers, int ltrot);
  // Further walkers are copies of the old ones in turn, with all that they hold.
  void repeat(int old_walkers, int walkers);
};

}  // namespace dqmc
