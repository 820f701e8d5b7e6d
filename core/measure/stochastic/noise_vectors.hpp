#pragma once

#include "core/backend/profile.hpp"
#include "core/measure/stochastic/noise_kernels.hpp"
#include "core/measure/stochastic/polynomial.hpp"
#include "core/model/hmc_model.hpp"
#include "core/solver/cr_solver.hpp"

namespace dqmc {

// Each walker's noise vectors and the solutions for them. Most noise lies on one slice, the source,
// so that its error decays with τ as the signal does.
class NoiseVectors {
 public:
  // Systems of each walker that are solved together.
  static constexpr int kBatch = 4;

  NoiseVectors(Backend& backend, Profile& profile, HmcModel& model, const Config& config,
               const std::set<NoiseKind>& needed);

  // For the operator's field. Throws SolveError.
  void refresh(RandomStream random, const double* whole_field);

  [[nodiscard]] NoiseArray array(NoiseKind kind) const;
  [[nodiscard]] const SourceSlices& slices() const { return slices_; }

 private:
  void solve(const NoiseBatch& batch);
  static NoiseTriple triple(Buffer<Complex>& arrays);

  Backend& backend_;
  Profile& profile_;
  const Config& config_;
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
};

}  // namespace dqmc
