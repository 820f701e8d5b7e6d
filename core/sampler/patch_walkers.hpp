#pragma once

#include "core/field/patches.hpp"
#include "core/sampler/global_moves.hpp"
#include "core/sampler/sampler.hpp"

namespace dqmc {

// Each patch of each walker as a walker of its own. Its Metropolis steps are in balance with its
// own action, so where they lead is a proposal whose bias is the change of that action: the
// delayed acceptance of Christen and Fox (2005).
class PatchWalkers {
 public:
  static constexpr int kMostRounds = 32;

  PatchWalkers(Walkers& whole, const Patches& patches);

  // After this many moves of each patch. It adds each walker's share of accepted ones to the
  // column.
  Proposed propose(const Sweep& sweep, const MoveRequest& move, int rounds,
                   Buffer<double>& proposal, std::vector<double>& acceptances);

 private:
  void copy(bool is_back, Buffer<double>& whole_field);

  Walkers& whole_;
  const Patches& patches_;
  std::shared_ptr<const Sampler> sampler_;
  Walkers walkers_;
  MoveMaker maker_;
  Buffer<PatchPlace> places_;
};

}  // namespace dqmc
