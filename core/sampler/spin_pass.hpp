#pragma once

#include "core/sampler/spin_flips.hpp"
#include "core/sampler/spin_pass_kernels.hpp"

namespace dqmc {

// Makes the same flips as SpinFlips and the delayed updates, for whole slices in one launch. The
// spins must be all that is flipped.
template <class Scalar>
class SpinPass {
 public:
  // Null where the slice has no PairSteps, where those would be slower, or if it is too large for a
  // team.
  static std::shared_ptr<SpinPass> make(Walkers& walkers, const FermionMatrix<Scalar>& matrix,
                                        SpinFlips<Scalar>& spins);
  SpinPass(Walkers& walkers, SpinFlips<Scalar>& spins, const PairSteps<Scalar>& steps);

  // It adds the accepted ones to each walker's `flips`.
  void cross(RandomStream random, int from, int to, Matrices<Scalar> green, int* flips);

 private:
  [[nodiscard]] bool fits() const;

  const WalkerSetting& setting_;
  SpinFlips<Scalar>& spins_;
  Buffer<StepPair> pairs_;
  Buffer<TwoByTwo<Scalar>> gates_;
  Buffer<SpinLinks> links_;
  Buffer<PairOffer> offers_;
  Buffer<PairFactor<Scalar>> factors_;
  FlipAlongRoute<Scalar> kernel_{};
};

}  // namespace dqmc
