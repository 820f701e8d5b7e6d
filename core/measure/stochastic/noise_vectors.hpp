#pragma once

#include <set>

#include "core/backend/profile.hpp"
#include "core/measure/stochastic/noise_kernels.hpp"
#include "core/sampler/linear_system.hpp"
#include "core/solver/cr_solver.hpp"

namespace dqmc {

enum class NoiseKind : std::uint8_t {
  kNoise,  // these three are a NoiseTriple, at the source
  kParticle,
  kRest,
  kNoiseAtTau,  // and these one at τ
  kParticleAtTau,
  kRestAtTau,
  kParticleAcross,
  kHoleAcross,
  kPhases,  // of the bonds, at the source
  kPhasesAtTau,
};

// Each walker's noise vectors and the solutions for them. Most noise lies on one slice, the source,
// so that its error decays with τ as the signal does.
class NoiseVectors {
 public:
  // Systems of each walker that are solved together.
  static constexpr int kBatch = 4;

  NoiseVectors(Walkers& walkers, int vectors, const std::set<NoiseKind>& needed);

  // For the walkers' field. Throws SolveError.
  void refresh(RandomStream random);

  [[nodiscard]] NoiseArray array(NoiseKind kind) const;
  [[nodiscard]] const SourceSlices& slices() const { return slices_; }

 private:
  void solve(const NoiseBatch& batch);
  [[nodiscard]] Index slice_length() const {
    return Index{system_.op().walkers} * vectors_ * system_.op().ndim;
  }
  [[nodiscard]] Index length_in_tau(bool needed) const {
    return needed ? slice_length() * (system_.op().ltrot + 1) : 0;
  }
  static NoiseTriple triple(Buffer<Complex>& arrays);

  Walkers& walkers_;
  LinearSystem& system_;
  Backend& backend_;
  int vectors_;
  FermionOperator matrix_;
  CrSolver solver_;
  Halo halo_;
  SourceSlices slices_;
  Buffer<Complex> b_;
  Buffer<Complex> x_;
  Buffer<Complex> at_source_;
  Buffer<Complex> at_tau_;
  Buffer<Complex> particle_;
  Buffer<Complex> hole_;
  Buffer<Complex> phases_;
  WholeField<Complex> whole_phases_;
};

}  // namespace dqmc
