#include "core/run/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "core/run/memory_plan.hpp"

namespace dqmc {

RunRecord plan_run(const Backend& backend, const Config& requested) {
  // On a small lattice determinants are cheap and barriers matter most.
  constexpr int kSmallLattice = 64;
  Config config = requested;
  config.stabilization_interval = stabilization_interval(config);
  config.sampler.global_moves =
      config.sampler.global_moves.value_or(config.lattice.ndim <= kSmallLattice ? 3 : 1);

  const Index volume = Index{config.lattice.ndim} * config.time.ltrot;
  int walkers = requested.run.walkers.value_or(backend.saturating_walkers(volume));
  while (!requested.run.walkers && walkers > 1 && !fits(backend, memory_for_run(config, walkers))) {
    walkers /= 2;
  }
  config.run.walkers = walkers;
  require_memory(backend, memory_for_run(config, walkers), config,
                 walkers > 1 ? "lower run.walkers" : "use a smaller lattice or fewer slices");

  RunState state{
      .tuner = StepTuner::first_guess(0.5 * config.model.flavors * static_cast<double>(volume)),
      .bins = Bins(walkers, gauge_observables(config).measured_length())};
  state.diagnostics.moves.proposed.resize(U1Gauge::gauge_move_names(config.model).size());
  state.diagnostics.moves.accepted = state.diagnostics.moves.proposed;
  return {requested, config, backend.description(), 0, std::move(state)};
}

Simulation::Simulation(Backend& backend, RunRecord& record)
    : backend_(backend),
      record_(record),
      profile_(backend),
      observables_(gauge_observables(record.config)),
      model_(backend, record.config, record.walkers()),
      green_(backend, profile_, model_.op(), stabilization_interval(record.config)),
      hmc_(backend, profile_, model_, record.config.solver),
      moves_(backend, model_, green_),
      measurement_(backend, record.config, observables_, model_, green_,
                   record.state.bins.groups()),
      field_(backend, record.walkers() * model_.field_length()) {
  if (record.state.field.empty()) {
    hmc_.draw_start(record.config.run.seed, field_);
  } else {
    field_.upload(record.state.field);
  }
}

void Simulation::store() {
  record_.state.field = field_.download();
  record_.device = backend_.description();
}

double Simulation::sweep() {
  const Config& config = record_.config;
  RunState& state = record_.state;
  const RandomStream random{static_cast<std::uint64_t>(config.run.seed),
                            static_cast<std::uint32_t>(state.sweeps_done)};
  const bool warming = state.sweeps_done < config.run.warmup;

  std::vector<Trajectory> trajectories;
  profile_.time("HMC forces and updates", [&] {
    trajectories = hmc_.update(random, state.tuner.schedule(config.sampler), field_);
  });
  if (const int attempts = config.sampler.global_moves.value_or(0); attempts > 0) {
    MoveCounts uncounted = state.diagnostics.moves;
    profile_.time("global moves", [&] {
      moves_.update(random, attempts, field_, warming ? uncounted : state.diagnostics.moves);
    });
  }

  const double walkers = record_.walkers();
  if (warming) {
    double probability = 0;
    for (const Trajectory& trajectory : trajectories) probability += trajectory.probability();
    state.tuner.learn(config.sampler, state.sweeps_done, config.run.warmup, probability / walkers);
  } else {
    state.diagnostics.trajectories += record_.walkers();
    state.diagnostics.abandoned += std::ranges::count_if(trajectories, &Trajectory::abandoned);
    if ((record_.sweeps_after_warmup() + 1) % config.measure.every == 0) {
      profile_.time("measurements", [&] { measure(trajectories); });
    }
  }
  ++state.sweeps_done;
  return static_cast<double>(std::ranges::count_if(trajectories, &Trajectory::accepted)) / walkers;
}

void Simulation::measure(const std::vector<Trajectory>& trajectories) {
  Bins& bins = record_.state.bins;
  Diagnostics& diagnostics = record_.state.diagnostics;
  const auto pass = measurement_.measure(field_.data());
  std::vector<double> sums = measurement_.group_sums();
  const auto add = [&](const char* name, const auto& of_trajectory) {
    const Index offset = observables_.find(name)->offset;
    for (int w = 0; w < record_.walkers(); ++w) {
      sums[w % bins.groups() * bins.length() + offset] += of_trajectory(trajectories[w]);
    }
  };
  // An even number of flavours makes every weight positive.
  add("sign", [](const Trajectory&) { return 1.0; });
  add("hmc_acceptance", [](const Trajectory& t) { return t.accepted ? 1.0 : 0.0; });
  add("hmc_exp_minus_dh", [](const Trajectory& t) { return std::exp(-t.delta_h); });
  add("hmc_imbalance", [](const Trajectory& t) { return t.delta_h < 0 ? 1 : -t.probability(); });
  add("cr_iterations", [](const Trajectory& t) { return t.iterations; });
  bins.add(sums);

  for (int w = 0; w < record_.walkers(); ++w) {
    diagnostics.negative_determinants += pass.determinants[w].phase.re < 0 ? 1 : 0;
    diagnostics.largest_wrap_error = std::max(diagnostics.largest_wrap_error, pass.wrap_errors[w]);
    diagnostics.wrap_error_sum += pass.wrap_errors[w];
  }
}

}  // namespace dqmc
