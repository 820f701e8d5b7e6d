#include "core/sampler/determinant.hpp"
#include "core/sampler/drift_watch.hpp"
#include "core/sampler/global_moves.hpp"
#include "core/sampler/guided_weight.hpp"
#include "core/sampler/reversal_count.hpp"
#include "core/sampler/sampler.hpp"
#include "core/sampler/trajectories.hpp"
#include "core/sampler/winding_moves.hpp"
#include "core/stabilize/segments.hpp"

namespace dqmc {
namespace {

struct NegativeDeterminants {
  std::int64_t count = 0;  // among the measured fields
};

class HmcSampler final : public Sampler {
 public:
  HmcSampler(SharedFermions of_model, ContinuousField field, bool has_exact_forces)
      : field_(continuous.emplace_back(std::move(field))), has_exact_forces_(has_exact_forces) {
    fermions = std::move(of_model);
  }

  [[nodiscard]] bool meets_zeros(const ChainState& state) const override {
    return field_.zeros == Zeros::kAlways || state.of<NegativeDeterminants>().count > 0;
  }
  [[nodiscard]] int saturating_walkers(const Backend& backend, int time_ranks) const override {
    if (has_exact_forces_) return walkers_for_exact_forces(backend);
    return backend.saturating_systems(Index{fermions->modes()} * fermions->time.ltrot / time_ranks);
  }
  // The step takes some sweeps to settle, and more slices need more steps and iterations.
  [[nodiscard]] CostLaw cost_law() const override { return {20, has_exact_forces_ ? 1.25 : 1.5}; }
  [[nodiscard]] bool can_reweight() const override { return has_exact_forces_; }
  // Its slowest modes hardly show in any scalar at first.
  [[nodiscard]] Index first_samples() const override { return 1600; }

  [[nodiscard]] std::string refusal_of(std::string_view key) const override {
    if (key.starts_with("sampler.decouple_") || key == "sampler.squares" ||
        key == "sampler.symmetry")
      return "only the local sampler has it";
    if (key == "measure.thermodynamics" || key == "measure.regions")
      return "the hmc sampler does not offer it; set sampler.type: local";
    if (key == "sampler.hasenbusch_mass" && has_exact_forces_) return "only the hmc sampler has it";
    return key == "parallel.time_ranks"
               ? refusal_to_split_time(has_exact_forces_ ? kExactHmc : kHmc)
               : "";
  }

  // Over several slices a continuous field stays well within Fermions::growth, so the accuracy is
  // known ahead, and needs no tuning. For a phase that bound is strict, so large matrices, whose
  // forces cost little but their stabilization, can go to the limit of QR.
  void resolve(Algorithm& algorithm) const override {
    constexpr int kLargeMatrix = 256;
    constexpr double kLimitOfQr = 16.1;
    const bool stretches = has_exact_forces_ && field_.is_phase && fermions->modes() > kLargeMatrix;
    auto& [method, interval, keep_every] = algorithm.stabilization;
    const int ltrot = fermions->time.ltrot;
    const int slices =
        interval.value_or(safe_interval(fermions->growth, ltrot, stretches ? kLimitOfQr : 9.7));
    const bool qr_holds =
        2 * fermions->growth * std::min(slices, ltrot) <= (stretches ? kLimitOfQr : 14);
    interval = slices;
    method = method.value_or(qr_holds ? Stabilization::kQr : Stabilization::kJacobiSvd);
  }

  void conclude(const Sweep& sweep, const Algorithm& /*algorithm*/, const Outcomes& outcomes,
                ChainState& state) const override {
    if (!sweep.is_warming()) {
      state.of<NegativeDeterminants>().count += std::llround(outcomes.sum(kNegativeDeterminant));
    } else if (has_exact_forces_) {
      state.of<DriftWatch>().note(sweep.random.sweep, sweep.warmup,
                                  outcomes.of(Trajectories::kFermionAction));
    }
  }
  [[nodiscard]] bool is_settled(const Algorithm& /*algorithm*/, const ChainState& state,
                                int walkers) const override {
    return !state.of<DriftWatch>().drifts(walkers);
  }
  [[nodiscard]] std::vector<StoredNumber> stored(const Algorithm& /*algorithm*/,
                                                 ChainState& state) const override {
    std::vector<StoredNumber> numbers{
        {"/diagnostics/negative_determinants", &state.of<NegativeDeterminants>().count, true}};
    auto& [early, late] = state.of<DriftWatch>();
    if (has_exact_forces_)
      numbers.insert(numbers.end(), {{"/state/action/early_sweeps", &early.sweeps},
                                     {"/state/action/early_mean", &early.mean},
                                     {"/state/action/early_scatter", &early.scatter},
                                     {"/state/action/late_sweeps", &late.sweeps},
                                     {"/state/action/late_mean", &late.mean},
                                     {"/state/action/late_scatter", &late.scatter}});
    return numbers;
  }

 private:
  // Each walker needs its own warm-up, which outweighs what a fuller device would gain.
  [[nodiscard]] int walkers_for_exact_forces(const Backend& backend) const {
    constexpr int kOneInEachMultiprocessor = 1536;
    constexpr double kModesThatFillOne = 160;
    const int most = backend.saturating_matrices(kOneInEachMultiprocessor);
    if (backend.uses_host_memory()) return most;
    const double share = std::pow(kModesThatFillOne / fermions->modes(), 1.5);
    return static_cast<int>(std::ceil(most * std::min(share, 1.0)));
  }

  const ContinuousField& field_;
  bool has_exact_forces_;
};

}  // namespace

std::shared_ptr<Sampler> hmc_sampler(const SharedFermions& fermions, const ContinuousField& field,
                                     bool has_exact_forces) {
  auto sampler = std::make_shared<HmcSampler>(fermions, field, has_exact_forces);
  sampler->updates = {std::make_shared<Trajectories>(*fermions, field, 0, true)};
  if (has_exact_forces) sampler->tuners = {guide_tuning()};
  if (field.has_windings) {
    sampler->updates.push_back(std::make_shared<WindingMoves>(*fermions, field));
  } else if (!field.moves.empty()) {
    sampler->updates.push_back(std::make_shared<GlobalMoves>(*fermions, field, 0));
  }
  if (field.reverses_hoppings)
    sampler->updates.push_back(std::make_shared<ReversalCount>(field, 0));
  return sampler;
}

}  // namespace dqmc
