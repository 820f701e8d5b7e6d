// The worked examples of docs/development.md.
#include "core/results/analysis.hpp"
#include "core/run/plan.hpp"
#include "core/run/simulation.hpp"
#include "docs/examples/ionic_model.hpp"
#include "docs/examples/quartic_field.hpp"
#include "docs/examples/slice_flips.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

Analysis analysis_of(const Config& config) {
  std::vector runs{plan_run(device(), config)};
  RunRecord& record = runs.front();
  Simulation simulation(device(), record);
  while (record.state.sweeps_done < record.planned_sweeps()) simulation.sweep();
  return analyze({runs, {"example"}});
}

Estimate estimate_of(const Analysis& analysis, const char* name) {
  const Index k = analysis.observables.find(name)->offset;
  return {analysis.estimates.mean[k], analysis.estimates.error[k]};
}

// Of one site with the energy ε, whose states have 0, 1, 1 and 2 particles.
struct Atom {
  Atom(double beta, double u, double energy)
      : single(std::exp(beta * (u / 2 - energy))),
        twice(std::exp(-2 * beta * energy)),
        sum(1 + 2 * single + twice) {}

  [[nodiscard]] double density() const { return 2 * (single + twice) / sum; }

  double single;
  double twice;
  double sum;
};

}  // namespace

TEST_CASE("the example of a model is read, stored and sampled like any other", "[models]") {
  if (model_types().back().name != "ionic") model_types().push_back(ionic_type());
  const Overrides overrides{"model={type: ionic, U: 3, Delta: 0.8, t: 0}", "lattice.size=2",
                            "run={walkers: 32, warmup: 10, sweeps: 600}"};
  const Config config = hubbard_config(overrides);
  CHECK(settings_of(parse_config(to_yaml(settings_of(config)), "stored")) == settings_of(config));
  CHECK_THROWS_WITH(hubbard_config({overrides[0]}),
                    "--set " + overrides[0] + ": model.Delta: needs a bipartite lattice");

  const auto [mean, error] = estimate_of(analysis_of(config), "imbalance");
  const double beta = config.time.beta();
  CHECK(error < 0.001);
  CHECK(std::abs(mean - (Atom(beta, 3, 0.8).density() - Atom(beta, 3, -0.8).density()) / 2) <
        4 * error);
}

TEST_CASE("the example of a field is sampled with its own action", "[models]") {
  constexpr double kLambda = 0.2;
  Config config = hubbard_config({"lattice={ndim: 2, l_bonds: [1, 2]}",
                                  "model={type: holstein, omega: 1, g: 3, mu: -1.5, t: 0}",
                                  "time={dtau: 0.25, ltrot: 4}", "measure.time_displaced=false",
                                  "run={walkers: 64, warmup: 30, sweeps: 400}"});
  const auto usual = config.model.sampler;
  config.model.sampler =
      local_sampler(usual->fermions, usual->discrete.value(), {},  // NOLINT(*-optional-access)
                    {quartic_field(usual->continuous.front(), kLambda)});
  const auto [mean, error] = estimate_of(analysis_of(config), "density");

  // Each slice gives n particles the factor ∫ dx e^{−S − dτ g x n}.
  const auto weight = [](int n) {
    double integral = 0;
    for (int k = -800; k <= 800; ++k) {
      const double x = k / 100.0;
      integral += std::exp(-x * x * (0.5 + kLambda * x * x) - 0.25 * 3 * x * n);
    }
    return (n == 1 ? 2 : 1) * std::pow(integral, 4) * std::exp(-1.5 * n);
  };
  CHECK(error < 0.005);
  CHECK(std::abs(mean - (weight(1) + 2 * weight(2)) / (weight(0) + weight(1) + weight(2))) <
        4 * error);
}

TEST_CASE("the example of an update keeps the weight", "[models]") {
  Config config = hubbard_config(
      {"lattice={ndim: 2, l_bonds: [1, 2]}", "model={type: hubbard, U: 6, mu: 0.9, t: 0}",
       "time={dtau: 0.25, ltrot: 4}", "run={walkers: 64, warmup: 10, sweeps: 300}"});
  // Last, with a measurement in a pass of its own, so that no other update hides a wrong weight.
  config.measure.time_displaced = true;
  config.model.sampler->updates.push_back(std::make_shared<SliceFlips>());
  const Analysis analysis = analysis_of(config);
  const auto [mean, error] = estimate_of(analysis, "double_occupancy");
  const Atom atom(1, 6, -0.9);
  CHECK(error < 0.001);
  CHECK(std::abs(mean - atom.twice / atom.sum) < 4 * error);
  CHECK(analysis.moves.back().name == "slice");
  CHECK(analysis.moves.back().accepted > 1000);
}

}  // namespace dqmc::test
