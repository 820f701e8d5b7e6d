#include "core/path/path_sampler.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/path/populations.hpp"
#include "core/stabilize/product.hpp"

namespace dqmc {
namespace {

class PathUpdate final : public Update {
 public:
  PathUpdate(const DiscreteField& field, const PathRules& rules) : field_(field), rules_(rules) {}

  [[nodiscard]] std::vector<Statistic> statistics() const override {
    return {
        {kPopulationWeight, "mean weight of the populations, scaled to 1"},
        {kWeightVariance, "variance of the logarithm of a population's weight"},
        {kEffectiveWalkers, "effective share of the walkers at a comb"},
        {kConstraintRate, "how often the constraint stops a walker's choice, in a unit of tau"}};
  }

  [[nodiscard]] Step bind(Walkers& walkers) const override {
    const std::shared_ptr<Populations> populations = make_populations(walkers, field_, rules_);
    walkers.hold(populations);
    return [populations](const Sweep& sweep, Outcomes& outcomes) {
      populations->sweep(sweep, outcomes);
    };
  }

  void conclude(const Sweep& sweep, const Algorithm& algorithm, const Outcomes& outcomes,
                ChainState& /*state*/) const override {
    constexpr double kFewest = 3;
    constexpr double kSmallestShare = 0.1;
    const double share = outcomes.mean(kEffectiveWalkers);
    const int members = algorithm.sampler.population.value_or(1);
    const bool has_died = outcomes.sum(kDeadPopulation) > 0;
    if (!has_died && share >= std::max(kSmallestShare, kFewest / members)) return;
    throw RunError(fmt::format(
        "in sweep {}, {}. Lower time.dtau, raise run.walkers, or give a better model.trial. The "
        "run keeps its last checkpoint.",
        sweep.random.sweep + 1,
        has_died
            ? fmt::format("a population of {} walkers died, since the constraint stopped them all",
                          members)
            : fmt::format(
                  "the populations collapsed: of {} walkers, about {:.1f} had all the weight",
                  members, share * members)));
  }

  void warn_of_means(const EstimateOf& estimate, Warnings& warnings) const override {
    constexpr double kLargestVariance = 1.5;
    const auto variance = estimate(kWeightVariance.name);
    if (!variance || variance->mean - 2 * variance->error < kLargestVariance) return;
    warnings.push_back(
        fmt::format("the populations are too small: the logarithm of their weights has a variance "
                    "of {:.2g}, so "
                    "means may be biased and errors too small; raise run.walkers {:.0f} times, or "
                    "lower time.theta",
                    variance->mean, std::ceil(2 * variance->mean)));
  }

 private:
  const DiscreteField& field_;
  const PathRules& rules_;
};

class PathSampler final : public Sampler {
 public:
  PathSampler(SharedFermions of_model, DiscreteField field, DecouplingOptions decoupling,
              PathRules rules)
      : field_(std::move(field)), decoupling_(decoupling), rules_(std::move(rules)) {
    fermions = std::move(of_model);
    updates = {std::make_shared<PathUpdate>(field_, rules_)};
  }

  [[nodiscard]] StoredField field() const override {
    return {.name = "paths",
            .components = static_cast<int>(field_.vertices.size()),
            .values = StoredField::Discrete{},
            .last_slices = fermions->time.projection};
  }
  [[nodiscard]] StoredField stored_field(const SamplerOptions& options) const override {
    const PathShape shape(*fermions, options);
    const TrialState& trial = fermions->trial.value();  // NOLINT(*-unchecked-optional-access)
    const Index orbitals = ProductShape::of(trial, fermions->modes()).area() *
                           fermions->matrices() * (is_complex() ? 2 : 1);
    StoredField own = field();
    own.replicas = shape.members;
    own.lineage_bytes =
        8.0 * static_cast<double>(shape.ancestors * orbitals +
                                  Index{shape.members} * (shape.back + shape.window));
    return own;
  }
  [[nodiscard]] std::vector<std::int64_t> layout() const override {
    return layout_of(field_.vertices);
  }
  [[nodiscard]] bool is_complex() const override { return field_.is_complex; }
  [[nodiscard]] bool is_constrained() const override { return rules_.is_constrained; }
  [[nodiscard]] int saturating_walkers(const Backend& /*backend*/,
                                       int /*time_ranks*/) const override {
    return kUsualPopulations;
  }
  [[nodiscard]] CostLaw cost_law() const override { return {2, 1}; }
  [[nodiscard]] Index first_samples() const override { return 0; }
  [[nodiscard]] Index head_start() const override { return kSweepsOfPrelude; }
  [[nodiscard]] double worth_of_sample(const SamplerOptions& options) const override {
    return std::clamp(1.0 * options.population.value_or(1) / kUsualMembers, 1.0, 4.0);
  }

  [[nodiscard]] std::string refusal_of(std::string_view key) const override {
    constexpr std::array kOfOthers{"sampler.steps",           "sampler.trajectory_length",
                                   "sampler.move_weight",     "sampler.alpha",
                                   "sampler.hasenbusch_mass", "sampler.global_moves",
                                   "measure.estimator"};
    if (std::ranges::count(kOfOthers, key) > 0)
      return "the constrained_path sampler has no use for it";
    return key == "parallel.time_ranks" ? refusal_to_split_time(kConstrainedPath) : "";
  }

  void resolve(Algorithm& algorithm) const override {
    SamplerOptions& options = algorithm.sampler;
    options.decoupling = decoupling_;
    options.population = options.population.value_or(population_for(*fermions));
    options.release =
        options.release.value_or(rules_.is_constrained ? 1 / energy_unit(*fermions) : 0);
    algorithm.stabilization.method = Stabilization::kQr;
  }

  [[nodiscard]] std::vector<StoredNumber> stored(const Algorithm& /*algorithm*/,
                                                 ChainState& state) const override {
    auto& [variance_rate, least_population] = state.of<PathSurvey>();
    return {{"/state/path/variance_rate", &variance_rate, false, 3},
            {"/state/path/least_population", &least_population, false, 3}};
  }

 private:
  DiscreteField field_;
  DecouplingOptions decoupling_;
  PathRules rules_;
};

}  // namespace

std::shared_ptr<Sampler> path_sampler(const SharedFermions& fermions, DiscreteField field,
                                      DecouplingOptions decoupling, PathRules rules) {
  return std::make_shared<PathSampler>(fermions, std::move(field), decoupling, std::move(rules));
}

}  // namespace dqmc
