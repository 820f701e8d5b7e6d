#include "core/measure/magnetic_charge.hpp"

#include <algorithm>
#include <cmath>

namespace dqmc {
namespace {

// A label stands for each flavour in turn.
template <class Ladders>
bool fluxes_cancel(const Crystal& crystal, const Ladders& ladders) {
  for (int each = 0; each < std::ssize(crystal.flux); ++each) {
    double sum = 0;
    for (const auto& own : ladders)
      sum += (own.creates ? 1 : -1) * crystal.flux_of(own.flavor < 0 ? each : own.flavor);
    if (std::abs(sum) > 1e-11) return false;
  }
  return true;
}

}  // namespace

bool is_neutral_on_each_site(const Crystal& crystal, const LadderString& ladders) {
  return std::ranges::all_of(ladders, [&](const CellLadder& one) {
    LadderString on_site = ladders;
    std::erase_if(on_site, [&](const CellLadder& other) {
      return other.orbital != one.orbital || other.offset != one.offset;
    });
    return fluxes_cancel(crystal, on_site);
  });
}

bool is_neutral(const Crystal& crystal, const LadderString& ladders) {
  return fluxes_cancel(crystal, ladders);
}

bool is_neutral(const Crystal& crystal, const Operator& op) {
  return std::ranges::all_of(
      op.terms, [&](const Term& term) { return fluxes_cancel(crystal, term.ladders); });
}

}  // namespace dqmc
