#include "core/stabilize/gate_passes.hpp"

#include <cstdlib>

namespace dqmc {
namespace {

// Adds `next`, which is a single stage, to the end of `pass` if it fits there.
bool absorb(GatePass& pass, const GatePass& next, SliceShape shape) {
  const auto covers_all = [&](const GatePass& own) { return 2 * own.count == shape.modes; };
  if (pass.after != 0) return false;
  if (next.layer >= 0) {
    if (pass.layer >= 0 || pass.slice != next.slice || !covers_all(pass)) return false;
    pass.layer = next.layer;
    return true;
  }
  const bool is_same_slice = pass.slice == next.slice || shape.has_fixed_phases;
  if (!is_same_slice || (pass.count == 0 ? !covers_all(next) : pass.begin != next.begin))
    return false;
  pass.begin = next.begin;
  pass.count = next.count;
  pass.rotates = next.rotates;
  pass.after = next.before;
  return true;
}

}  // namespace

std::vector<GatePass> single_passes(const std::vector<Stage>& stages, SliceShape shape, int start,
                                    int length, bool dual) {
  const Index count = std::ssize(stages);
  const bool undoes = length < 0;
  std::vector<GatePass> passes;
  for (Index k = 0; k < std::abs(length); ++k) {
    const Index number = undoes ? start - 1 - k : start + k;
    const Index within = (number % count + count) % count;
    const auto [begin, end, turn, layer] = stages[within];
    if (layer >= 0 ? !shape.has_diagonals : begin == end) continue;
    // Hopping is Hermitian and a rotation is unitary, so the dual inverts only the first.
    const int sign = undoes != (turn != 0 ? turn < 0 : dual) ? -1 : 1;
    passes.push_back({.begin = begin,
                      .count = end - begin,
                      .slice = static_cast<int>((number - within) / count),
                      .layer = static_cast<std::int16_t>(layer),
                      .before = layer >= 0 ? 0 : sign,
                      .after = 0,
                      .rotates = turn != 0,
                      .inverts_diagonal = undoes != dual});
  }
  return passes;
}

std::vector<GatePass> merged_passes(const std::vector<GatePass>& singles, SliceShape shape) {
  std::vector<GatePass> passes;
  for (const GatePass& next : singles) {
    if (passes.empty() || !absorb(passes.back(), next, shape)) passes.push_back(next);
  }
  return passes;
}

}  // namespace dqmc
