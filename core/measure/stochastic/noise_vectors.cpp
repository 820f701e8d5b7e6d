#include "core/measure/stochastic/noise_vectors.hpp"

#include "core/base/error.hpp"

namespace dqmc {
namespace {

Index slice_length(const Config& config, const HmcModel& model) {
  return Index{model.op().walkers} * config.measure.noise_vectors * model.op().ndim;
}

Index length_in_tau(const Config& config, const HmcModel& model, bool needed) {
  return needed ? slice_length(config, model) * (model.op().ltrot + 1) : 0;
}

}  // namespace

NoiseVectors::NoiseVectors(Backend& backend, Profile& profile, HmcModel& model,
                           const Config& config, const std::set<NoiseKind>& needed)
    : backend_(backend),
      profile_(profile),
      config_(config),
      matrix_(backend, model.matrix(), model.time(), kBatch),
      solver_(backend, matrix_, preconditioner_of(config)),
      halo_(backend, model.time(), matrix_.systems(), Index{2} * model.op().ndim),
      slices_{model.time().ltrot, 0, model.time().slices(), 0},
      b_(backend, matrix_.size()),
      x_(backend, matrix_.size()),
      at_source_(backend, 3 * slice_length(config, model)),
      at_tau_(backend, 3 * length_in_tau(config, model, needed.contains(NoiseKind::kNoiseAtTau))),
      particle_(backend, length_in_tau(config, model, needed.contains(NoiseKind::kParticleAcross))),
      hole_(backend, length_in_tau(config, model, needed.contains(NoiseKind::kHoleAcross))),
      phases_(backend, config.is_gauge()
                           ? Index{model.op().walkers} * (model.op().ltrot + 1) * model.op().bonds
                           : 0) {}

NoiseTriple NoiseVectors::triple(Buffer<Complex>& arrays) {
  const Index length = arrays.size() / 3;
  return {arrays.data(), arrays.data() + length, arrays.data() + 2 * length};
}

NoiseArray NoiseVectors::array(NoiseKind kind) const {
  const Index n = matrix_.op().ndim;
  const Index bonds = matrix_.op().bonds;
  const Index vectors = config_.measure.noise_vectors;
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
  const SolveGoal goal =
      SolveGoal::of(config_.solver, std::max(kTolerance, config_.solver.tolerance));
  profile_.time("CR of measurements", [&] {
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

void NoiseVectors::refresh(RandomStream random, const double* whole_field) {
  const TimeSplit& time = matrix_.time();
  const RandomStream of_all_walkers{random.seed, random.sweep};
  slices_.source =
      static_cast<int>(of_all_walkers.uniform(Purpose::kSourceSlice, 0, 0).first * time.ltrot);
  slices_.count = slices_.own.count + (slices_.own.holds(slices_.source) ? 1 : 0);
  backend_.for_elements(phases_.size(),
                        CollectPhases{slices_, matrix_.op().bonds, whole_field, phases_.data()});

  const int vectors = config_.measure.noise_vectors;
  for (int first = 0; first < vectors; first += kBatch) {
    const auto solve_for = [&](NoiseSolve kind) {
      solve({kind, random, slices_, matrix_.op().ndim, kBatch, first, vectors});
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
