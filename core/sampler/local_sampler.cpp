#include <fmt/format.h>

#include <algorithm>
#include <set>

#include "core/sampler/discrete_walkers.hpp"
#include "core/sampler/global_moves.hpp"
#include "core/sampler/local_flips.hpp"
#include "core/sampler/reversal_count.hpp"
#include "core/sampler/sampler.hpp"
#include "core/sampler/trajectories.hpp"
#include "core/sampler/world_line_moves.hpp"

namespace dqmc {
namespace {

class LocalSampler final : public Sampler {
 public:
  LocalSampler(SharedFermions fermions, DiscreteField field, DecouplingOptions decoupling)
      : fermions_(std::move(fermions)), field_(std::move(field)), decoupling_(decoupling) {}

  [[nodiscard]] Field field() const override {
    return {field_.name, static_cast<int>(field_.vertices.size() + field_.phonons.size()),
            field_.phonons.empty() ? Field::Values(Field::Discrete{}) : Field::Continuous{}};
  }
  [[nodiscard]] std::unique_ptr<Walkers> make_walkers(const Workplace& place) const override {
    if (is_complex()) return std::make_unique<DiscreteWalkers<Complex>>(place, *fermions_, field_);
    return std::make_unique<DiscreteWalkers<double>>(place, *fermions_, field_);
  }
  [[nodiscard]] const DiscreteField* discrete_field() const override { return &field_; }
  [[nodiscard]] bool keeps_green() const override { return true; }
  [[nodiscard]] bool is_complex() const override { return field_.is_complex; }
  [[nodiscard]] int saturating_walkers(const Backend& backend, int /*time_ranks*/) const override {
    return backend.saturating_matrices(fermions_->modes());
  }
  [[nodiscard]] CostLaw cost_law() const override { return {4, 1}; }
  [[nodiscard]] bool offers_bridge() const override {
    return field_.active_vertices() > 0 && fermions_->modes() > 1;
  }

  void resolve(Algorithm& algorithm) const override {
    algorithm.sampler.decoupling = decoupling_;
    if (fermions_->trial) algorithm.stabilization.method = Stabilization::kQr;
  }

  [[nodiscard]] double bytes_for_walker(const Algorithm& algorithm) const override {
    // The field, and its copies for a fallback.
    constexpr double kFields = 3;
    const int ltrot = fermions_->time.ltrot;
    const int interval = algorithm.stabilization.interval.value_or(
        IntervalTuner::shortest(fermions_->growth, ltrot));
    const double for_each_matrix =
        GreenFunctions<Complex>::matrices_for_passes(
            *fermions_, interval, algorithm.stabilization.keep_every.value_or(1)) *
            fermions_->matrix_bytes() +
        static_cast<double>(fermions_->layers.of_fields.size()) * fermions_->vector_bytes();
    const int slots = static_cast<int>(fermions_->layers.of_fields.size()) * fermions_->modes();
    const double for_phonons =
        field_.phonons.empty()
            ? 0
            : fermions_->matrices() *
                      Derivatives<Complex>::bytes(*fermions_, slots, IntervalTuner::kLongest) +
                  (Hmc::kWorkFields + 1) * field().bytes(ltrot);
    return fermions_->matrices() * (is_complex() ? 1 : 0.5) * for_each_matrix +
           kFields * field().bytes(ltrot) + for_phonons;
  }

  void conclude(const Sweep& sweep, const Algorithm& algorithm, const Outcomes& outcomes,
                ChainState& state) const override {
    state.diagnostics.jacobi_fallbacks += std::llround(outcomes.sum("repeated"));
    if (!sweep.is_warming()) {
      ++state.diagnostics.moments.sweeps;
      return;
    }
    if (algorithm.has_bridge)
      state.tuning.bridge.learn(fermions_->modes(), sweep.random.sweep, sweep.warmup,
                                outcomes.mean(kUnscaledWeight));
    const auto errors = outcomes.of("wrap_error");
    double excess = 0;
    for (const double error : errors) excess += IntervalTuner::log_excess(error);
    IntervalTuner& tuner = state.tuning.interval;
    tuner.learn(excess / static_cast<double>(errors.size()),
                algorithm.stabilization.interval.value_or(
                    tuner.interval(fermions_->growth, fermions_->time.ltrot)));
  }

  [[nodiscard]] std::vector<StoredNumber> stored(ChainState& state) const override {
    return {{"/state/log_wrap_growth", &state.tuning.interval.log_growth},
            {"/diagnostics/jacobi_fallbacks", &state.diagnostics.jacobi_fallbacks}};
  }

  // Frozen moments leave no scatter, so no error bar or autocorrelation time shows them.
  void warn_of_run(const Evidence& run, Warnings& warnings) const override {
    constexpr std::int64_t kFewestSweeps = 20;
    constexpr std::int64_t kFewestSamples = 200;
    constexpr std::int64_t kRareWalker = 20;
    const MomentCounts& counts = run.diagnostics.moments;
    const std::int64_t samples = counts.sweeps * run.walkers;
    if (counts.turns.empty() || counts.sweeps < kFewestSweeps || samples < kFewestSamples) return;
    std::set<int> frozen;
    for (const auto& [vertex, sites, hops, is_stiff, may_be_fixed] : field_.moments) {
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
        "too small; raise "
        "sampler.global_moves or run.sweeps",
        run.name, frozen.size(), *frozen.begin()));
  }

  void warn_of_means(const EstimateOf& estimate, Warnings& warnings) const override {
    constexpr double kPoorSign = 0.1;
    const auto sign = estimate("sign");
    if (sign && sign->mean < kPoorSign && (decoupling_.of_u || decoupling_.of_v))
      warnings.emplace_back(
          "another decoupling may have a better sign; see what `dqmc check` prints, and try "
          "sampler.decouple_U or sampler.decouple_V");
  }

 private:
  SharedFermions fermions_;
  DiscreteField field_;
  DecouplingOptions decoupling_;
};

}  // namespace

std::shared_ptr<Sampler> local_sampler(const SharedFermions& fermions, const DiscreteField& field,
                                       DecouplingOptions decoupling) {
  auto sampler = std::make_shared<LocalSampler>(fermions, field, decoupling);
  auto& updates = sampler->updates;
  if (!field.phonons.empty()) {
    // An exact force is far smoother than that of pseudofermions.
    constexpr double kRoughness = 0.02;
    const FieldDynamics dynamics = dynamics_of(field.phonons, kRoughness);
    updates = {std::make_shared<GlobalMoves>(*fermions, dynamics),
               std::make_shared<Trajectories>(*fermions, dynamics, false)};
    if (dynamics.reverses_hoppings) updates.push_back(std::make_shared<ReversalCount>());
    if (field.active_vertices() == 0) return sampler;
  }
  updates.insert(updates.end(), {std::make_shared<WorldLineMoves>(*fermions, field),
                                 std::make_shared<LocalFlips>(*fermions, field)});
  return sampler;
}

}  // namespace dqmc
