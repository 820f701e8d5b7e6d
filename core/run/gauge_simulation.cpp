// A sweep of the gauge model is one HMC trajectory and the global moves.
#include <algorithm>
#include <cmath>

#include "core/measure/gauge_measurement.hpp"
#include "core/run/simulation.hpp"

namespace dqmc {
namespace {

class GaugeSimulation final : public Simulation {
 public:
  GaugeSimulation(Backend& backend, RunRecord& record)
      : Simulation(backend, record),
        model_(backend, record.config, record.walkers()),
        green_(backend, profile_, model_.matrix(),
               record.config.stabilization.method.value_or(Stabilization::kJacobiSvd),
               record.stabilization_interval()),
        hmc_(backend, profile_, model_, record.config.solver),
        moves_(backend, model_, green_),
        measurement_(backend, record.config, values_, model_, green_),
        field_(backend, record.walkers() * model_.field_length()) {
    if (record.state.field.empty()) {
      hmc_.draw_start(record.config.run.seed, field_);
    } else {
      field_.upload(record.state.field);
    }
  }

 private:
  void store_field() override { record_.state.field = field_.download(); }

  double advance(Turn turn) override {
    const Config& config = record_.config;
    RunState& state = record_.state;
    std::vector<Trajectory> trajectories;
    profile_.time("HMC forces and updates", [&] {
      trajectories = hmc_.update(turn.random, state.tuner.schedule(config.sampler), field_);
    });
    if (const int attempts = config.sampler.global_moves.value_or(0); attempts > 0) {
      MoveCounts uncounted = state.diagnostics.moves;
      profile_.time("global moves", [&] {
        moves_.update(turn.random, attempts, field_,
                      turn.warming ? uncounted : state.diagnostics.moves);
      });
    }

    const double walkers = record_.walkers();
    if (turn.warming) {
      double probability = 0;
      for (const Trajectory& trajectory : trajectories) probability += trajectory.probability();
      state.tuner.learn(config.sampler, state.sweeps_done, config.run.warmup,
                        probability / walkers);
    } else {
      state.diagnostics.trajectories += record_.walkers();
      state.diagnostics.abandoned += std::ranges::count_if(trajectories, &Trajectory::abandoned);
    }
    if (turn.measuring) profile_.time("measurements", [&] { measure(trajectories); });
    return static_cast<double>(std::ranges::count_if(trajectories, &Trajectory::accepted)) /
           walkers;
  }

  void measure(const std::vector<Trajectory>& of) {
    Diagnostics& diagnostics = record_.state.diagnostics;
    for (const auto& report : measurement_.measure(field_.data())) {
      diagnostics.negative_determinants += report.determinant.phase.re < 0 ? 1 : 0;
      diagnostics.add_wrap_error(report.wrap_error);
    }
    // An even number of flavours makes every weight positive.
    add_to_bins(
        {{"sign", [](int) { return 1.0; }},
         {"hmc_acceptance", [&](int w) { return of[w].accepted ? 1.0 : 0.0; }},
         {"hmc_exp_minus_dh", [&](int w) { return std::exp(-of[w].delta_h); }},
         {"hmc_imbalance", [&](int w) { return of[w].delta_h < 0 ? 1 : -of[w].probability(); }},
         {"cr_iterations", [&](int w) { return of[w].iterations; }}});
  }

  U1Gauge model_;
  GreenFunctions<Complex> green_;
  Hmc hmc_;
  GlobalMoves moves_;
  GaugeMeasurement measurement_;
  Buffer<double> field_;
};

}  // namespace

std::unique_ptr<Simulation> make_gauge_simulation(Backend& backend, RunRecord& record) {
  return std::make_unique<GaugeSimulation>(backend, record);
}

}  // namespace dqmc
