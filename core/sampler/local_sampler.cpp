#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/sampler/bridge_tuner.hpp"
#include "core/sampler/determinant.hpp"
#include "core/sampler/global_moves.hpp"
#include "core/sampler/kink_count.hpp"
#include "core/sampler/local_flips.hpp"
#include "core/sampler/reversal_count.hpp"
#include "core/sampler/sampler.hpp"
#include "core/sampler/trajectories.hpp"
#include "core/sampler/world_line_moves.hpp"
#include "core/sampler/worm_tuner.hpp"
#include "core/stabilize/interval_tuner.hpp"

namespace dqmc {
namespace {

class LocalSampler final : public Sampler {
 public:
  LocalSampler(SharedFermions of_model, DiscreteField field, DecouplingOptions decoupling)
      : field_(discrete.emplace(std::move(field))), decoupling_(decoupling) {
    fermions = std::move(of_model);
  }

  [[nodiscard]] int saturating_walkers(const Backend& backend, int /*time_ranks*/) const override {
    return backend.saturating_matrices(fermions->modes());
  }
  [[nodiscard]] CostLaw cost_law() const override { return {4, 1, true, true}; }
  [[nodiscard]] bool can_reweight() const override {
    return (field_.active_vertices() > 0 ||
            std::ranges::any_of(continuous, &ContinuousField::needs_bridge)) &&
           fermions->modes() > 1;
  }

  [[nodiscard]] std::string refusal_of(std::string_view key) const override {
    const bool has_trajectories =
        std::ranges::any_of(continuous, &ContinuousField::has_trajectories);
    const std::string_view name = has_trajectories ? kExactHmc : kLocal;
    if (key == "sampler.steps" || key == "sampler.trajectory_length")
      return has_trajectories ? "" : "only the hmc and exact_hmc samplers have it";
    if (key == "sampler.move_weight" || key == "sampler.alpha" || key == "sampler.hasenbusch_mass")
      return "only the hmc sampler has it";
    if (key == "measure.estimator")
      return fmt::format(
          "the {} sampler has the exact G at hand; stochastic needs sampler.type: hmc", name);
    return key == "parallel.time_ranks" ? refusal_to_split_time(name) : "";
  }

  void resolve(Algorithm& algorithm) const override {
    algorithm.sampler.decoupling = decoupling_;
    if (fermions->trial) algorithm.stabilization.method = Stabilization::kQr;
  }

  void conclude(const Sweep& sweep, const Algorithm& algorithm, const Outcomes& outcomes,
                ChainState& state) const override {
    state.of<JacobiFallbacks>().count += std::llround(outcomes.sum(kRepeated));
    if (!sweep.is_warming()) {
      ++state.of<MomentCounts>().sweeps;
      return;
    }
    const auto errors = outcomes.of(kWrapError);
    double excess = 0;
    for (const double error : errors) excess += IntervalTuner::log_excess(error);
    IntervalTuner& tuner = state.of<IntervalTuner>();
    tuner.learn(excess / static_cast<double>(errors.size()),
                tuner.interval(algorithm.stabilization, *fermions));
  }

  [[nodiscard]] std::vector<StoredNumber> stored(const Algorithm& /*algorithm*/,
                                                 ChainState& state) const override {
    using List = StoredNumber::List<std::int64_t>;
    auto& [sweeps, turns, sweeps_up] = state.of<MomentCounts>();
    return {{"/state/log_wrap_growth", &state.of<IntervalTuner>().log_growth},
            {"/diagnostics/jacobi_fallbacks", &state.of<JacobiFallbacks>().count},
            {"/diagnostics/moments/sweeps", &sweeps, true, 2},
            {"/diagnostics/moments/turns", List{&turns, field().components}, true, 2},
            {"/diagnostics/moments/sweeps_up", List{&sweeps_up, field().components}, true, 2}};
  }

  // Frozen moments leave no scatter, so no error bar or autocorrelation time shows them.
  void warn_of_run(const JudgedRun& run, Warnings& warnings) const override {
    constexpr std::int64_t kFewestSweeps = 20;
    constexpr std::int64_t kFewestSamples = 200;
    constexpr std::int64_t kRareWalker = 20;
    const MomentCounts& counts = run.state.of<MomentCounts>();
    const std::int64_t samples = counts.sweeps * run.walkers;
    if (counts.turns.empty() || counts.sweeps < kFewestSweeps || samples < kFewestSamples) return;
    std::set<int> frozen;
    for (const auto& [vertex, sites, hops, is_stiff, may_be_fixed, is_lone] : field_.moments) {
      if (kRareWalker * counts.turns[vertex] >= run.walkers) continue;
      // A site may really be always full, empty or polarized. Then the walkers agree.
      const std::int64_t minority =
          std::min(counts.sweeps_up[vertex], samples - counts.sweeps_up[vertex]);
      if (!may_be_fixed || kRareWalker * minority >= samples ||
          (run.algorithm.global_moves() == 0 && is_stiff))
        frozen.insert(sites.front() + 1);
    }
    if (frozen.empty()) return;
    warnings.push_back(fmt::format(
        "{}: the field is frozen on {} of the sites, such as site {}: in nearly every walker its "
        "moment, or that of one of its bonds, never changed sign, so means may be wrong and errors "
        "too small; raise sampler.global_moves or run.sweeps",
        run.name, frozen.size(), *frozen.begin()));
  }

  void warn_of_means(const EstimateOf& estimate, Warnings& warnings) const override {
    constexpr double kPoorSign = 0.1;
    const auto sign = estimate("sign");
    if (sign && sign->mean < std::max(kPoorSign, 3 * sign->error) &&
        (decoupling_.of_u || decoupling_.of_v || decoupling_.rewriting.of_exchange))
      warnings.emplace_back(
          "another decoupling may have a better sign; see what `dqmc check` prints, and try "
          "sampler.decouple_U" +
          std::string(decoupling_.rewriting.of_exchange
                          ? ", sampler.decouple_exchange or sampler.decouple_products"
                          : " or sampler.decouple_V"));
  }

 private:
  const DiscreteField& field_;
  DecouplingOptions decoupling_;
};

}  // namespace

std::shared_ptr<Sampler> local_sampler(const SharedFermions& fermions, const DiscreteField& field,
                                       DecouplingOptions decoupling,
                                       std::vector<ContinuousField> continuous) {
  auto sampler = std::make_shared<LocalSampler>(fermions, field, decoupling);
  sampler->tuners = {bridge_tuning(*fermions), worm_tuning(*fermions)};
  auto& updates = sampler->updates;
  std::shared_ptr<const SpinPlan> spins;
  for (int number = 0; const ContinuousField& kind : continuous) {
    if (!kind.moves.empty())
      updates.push_back(std::make_shared<GlobalMoves>(*fermions, kind, number));
    if (kind.has_trajectories)
      updates.push_back(std::make_shared<Trajectories>(*fermions, kind, number, false));
    if (kind.reverses_hoppings) updates.push_back(std::make_shared<ReversalCount>(kind, number));
    if (kind.spins) spins = kind.spins;
    ++number;
  }
  // The bridge needs a pass of its own, even if there is nothing to flip.
  if (continuous.empty() || field.active_vertices() > 0 || spins ||
      std::ranges::any_of(continuous, &ContinuousField::needs_bridge))
    updates.insert(updates.end(), {std::make_shared<WorldLineMoves>(*fermions, field),
                                   std::make_shared<LocalFlips>(*fermions, field, spins)});
  if (spins) updates.push_back(std::make_shared<KinkCount>(spins));
  sampler->continuous = std::move(continuous);
  return sampler;
}

}  // namespace dqmc
