#include "core/measure/stochastic/noise_vectors.hpp"

#include "core/base/error.hpp"

namespace dqmc {

NoiseVectors::NoiseVectors(Walkers& walkers, int vectors, const std::set<NoiseKind>& needed)
    : walkers_(walkers),
      system_(walkers.linear_system()),
      backend_(walkers.setting().backend),
      vectors_(vectors),
      matrix_(backend_, system_.matrix, system_.time, kBatch),
      solver_(backend_, matrix_,
              preconditioner_of(walkers.setting().algorithm.solver, walkers.fermions())),
      halo_(backend_, system_.time, matrix_.systems(), Index{2} * system_.op().ndim),
      slices_{system_.time.ltrot, 0, system_.time.slices(), 0},
      b_(backend_, matrix_.size()),
      x_(backend_, matrix_.size()),
      at_source_(backend_, 3 * slice_length()),
      at_tau_(backend_, 3 * length_in_tau(needed.contains(NoiseKind::kNoiseAtTau))),
      particle_(backend_, length_in_tau(needed.contains(NoiseKind::kParticleAcross))),
      hole_(backend_, length_in_tau(needed.contains(NoiseKind::kHoleAcross))),
      phases_(backend_, needed.contains(NoiseKind::kPhases)
                            ? Index{system_.op().walkers} * (system_.op().ltrot + 1) *
                                  system_.matrix.links_in_slice()
                            : 0),
      whole_phases_(backend_, system_.time, phases_.size() > 0 ? system_.op().walkers : 0,
                    system_.matrix.links_in_slice()) {}

NoiseTriple NoiseVectors::triple(Buffer<Complex>& arrays) {
  const Index length = arrays.size() / 3;
  return {arrays.data(), arrays.data() + length, arrays.data() + 2 * length};
}

NoiseArray NoiseVectors::array(NoiseKind kind) const {
  const Index n = matrix_.op().ndim;
  const Index bonds = system_.matrix.links_in_slice();
  const Index vectors = vectors_;
  const Index slices = slices_.own.count + 1;
  const auto in_tau = [&](const Complex* values) {
    return NoiseArray{values, vectors * slices * n, slices * n, n};
  };
  const auto third = [&](const Buffer<Complex>& arrays) {
    return arrays.data() + static_cast<int>(kind) % 3 * (arrays.size() / 3);
  };
  if (kind <= NoiseKind::kRest) return {third(at_source_), vectors * n, n, 0};
  if (kind <= NoiseKind::kRestAtTau) return in_tau(third(at_tau_));
  if (kind == NoiseKind::kParticleAcross) return in_tau(particle_.data());
  if (kind == NoiseKind::kHoleAcross) return in_tau(hole_.data());
  if (kind == NoiseKind::kPhases)
    return {phases_.data() + (slices - 1) * bonds, slices * bonds, 0, 0};
  return {phases_.data(), slices * bonds, 0, bonds};
}

// M⁻¹ ξ = (M†M)⁻¹ M† ξ, and M⁻† ξ = M (M†M)⁻¹ ξ.
void NoiseVectors::solve(const NoiseBatch& batch) {
  // The error that this leaves is far below the noise.
  constexpr double kTolerance = 1e-7;
  const bool hole = batch.solve == NoiseSolve::kHole;
  backend_.for_elements(b_.size(), DrawNoise{batch, (hole ? b_ : x_).data()});
  if (!hole) matrix_.apply(Form::kAdjoint, x_.data(), b_.data());
  const SolverOptions& options = walkers_.setting().algorithm.solver;
  const SolveGoal goal = SolveGoal::of(options, std::max(kTolerance, options.tolerance));
  walkers_.setting().profile.time("CR of measurements", [&] {
    for (const SolveReport& report : solver_.solve(b_.data(), x_.data(), goal)) {
      if (!report.converged) throw SolveError(explain_failure(report, goal));
    }
  });
  const Complex* solutions = hole ? solver_.m_x() : x_.data();
  const double* ghost = hole ? halo_.fetch(Neighbour::kEarlier, as_reals(solutions)) : nullptr;
  backend_.for_elements(
      b_.size(),
      CollectSolutions{batch, solutions, reinterpret_cast<const Complex*>(ghost),
                       triple(at_source_), triple(at_tau_), (hole ? hole_ : particle_).data()});
}

void NoiseVectors::refresh(RandomStream random) {
  system_.write(walkers_.continuous().values().data());
  const TimeSplit& time = matrix_.time();
  const RandomStream of_all_walkers{random.seed, random.sweep};
  slices_.source =
      static_cast<int>(of_all_walkers.uniform(Purpose::kSourceSlice, 0, 0).first * time.ltrot);
  slices_.count = slices_.own.count + (slices_.own.holds(slices_.source) ? 1 : 0);
  if (phases_.size() > 0) {
    backend_.for_elements(phases_.size(),
                          CollectPhases{slices_, system_.matrix.links_in_slice(),
                                        whole_phases_.of(system_.matrix.links()), phases_.data()});
  }

  for (int first = 0; first < vectors_; first += kBatch) {
    const auto solve_for = [&](NoiseSolve kind) {
      solve({kind, random, slices_, matrix_.op().ndim, kBatch, first, vectors_});
    };
    solve_for(NoiseSolve::kParticle);
    if (hole_.size() > 0) solve_for(NoiseSolve::kHole);
    if (at_tau_.size() > 0) solve_for(NoiseSolve::kVolume);
  }
  if (!time.is_split()) return;
  std::vector<Complex> at_source = at_source_.download();
  time.ranks.broadcast(at_source, time.owner_of(slices_.source));
  at_source_.upload(at_source);
}

}  // namespace dqmc
