#include "core/measure/options.hpp"

namespace dqmc {

// Each line of a Wick contraction needs a noise vector of its own, and a product has four.
std::string MeasureOptions::key_for_exact_green() const {
  constexpr int kMostLadders = 8;
  for (const auto& [name, definition] : operators) {
    if (2 * definition.degree() > kMostLadders) return "operators." + name;
  }
  for (const auto& [name, definition] : means) {
    if (definition.degree() > kMostLadders) return "operators." + name;
  }
  for (const auto& [name, total] : totals) {
    if (total.op.with_bosons.empty()) return "measure.totals";
  }
  if (snapshots > 0) return "measure.snapshots";
  if (transport != TotalCurrents::kNone) return "measure.transport";
  return condensate ? "measure.condensate" : "";
}

}  // namespace dqmc
