#include "core/run/simulation.hpp"

#include <algorithm>
#include <cmath>

#include "core/model/hubbard.hpp"
#include "core/model/u1_gauge.hpp"
#include "core/run/memory_plan.hpp"

namespace dqmc {
namespace {

int default_global_moves(const Config& config) {
  // On a small lattice determinants are cheap and barriers matter most.
  constexpr int kSmallLattice = 64;
  if (config.is_gauge()) return config.lattice.ndim <= kSmallLattice ? 3 : 1;
  // Below this, single flips turn a site's moment often enough.
  constexpr double kStrongCoupling = 6;
  const auto [lowest, highest] = std::ranges::minmax(config.lattice.interaction);
  const double strongest = std::max(-lowest, highest);
  return strongest > 0 &&
                 4 * strongest >= kStrongCoupling * std::min(config.lattice.hopping_bound(), 4.0)
             ? 2
             : 0;
}

int saturating_walkers(const Backend& backend, const Config& config) {
  if (config.is_gauge())
    return backend.saturating_systems(Index{config.lattice.ndim} * config.time.ltrot);
  return backend.saturating_matrices(config.lattice.ndim);
}

}  // namespace

RunRecord plan_run(const Backend& backend, const Config& requested) {
  Config config = requested;
  if (config.is_gauge()) config.stabilization = gauge_stabilization(config);
  config.sampler.global_moves = config.sampler.global_moves.value_or(default_global_moves(config));

  int walkers = requested.run.walkers.value_or(saturating_walkers(backend, config));
  while (!requested.run.walkers && walkers > 1 && !fits(backend, memory_for_run(config, walkers))) {
    walkers = walkers * 3 / 4;
  }
  config.run.walkers = walkers;
  require_memory(backend, memory_for_run(config, walkers), config,
                 walkers > 1 ? "lower run.walkers" : "use a smaller lattice or fewer slices");

  const Index length = observables_of(config).measured_length();
  const double volume = 0.5 * config.model.flavors * config.lattice.ndim * config.time.ltrot;
  RunState state{.tuner = StepTuner::first_guess(volume),
                 .bins = Bins(walkers, length, Bins::resolution_for(length))};
  state.diagnostics.moves.proposed.resize(move_names(config.model).size());
  state.diagnostics.moves.accepted = state.diagnostics.moves.proposed;
  return {requested, config, backend.description(), 0, std::move(state)};
}

Simulation::Simulation(Backend& backend, RunRecord& record)
    : backend_(backend),
      record_(record),
      profile_(backend),
      observables_(observables_of(record.config)),
      values_(backend, observables_, record.walkers(), record.state.bins.groups()) {}

void Simulation::store() {
  store_field();
  record_.device = backend_.description();
}

double Simulation::sweep() {
  const Config& config = record_.config;
  const Index done = record_.state.sweeps_done;
  const bool warming = done < config.run.warmup;
  const double acceptance =
      advance({{static_cast<std::uint64_t>(config.run.seed), static_cast<std::uint32_t>(done)},
               warming,
               !warming && (record_.sweeps_after_warmup() + 1) % config.measure.every == 0});
  ++record_.state.sweeps_done;
  return acceptance;
}

void Simulation::add_to_bins(const Statistics& statistics) {
  profile_.time("bins", [&] {
    Bins& bins = record_.state.bins;
    std::vector<double> sums = values_.group_sums();
    for (const auto& [name, of_walker] : statistics) {
      const Index offset = observables_.find(name)->offset;
      for (int w = 0; w < record_.walkers(); ++w) {
        sums[w % bins.groups() * bins.length() + offset] += of_walker(w);
      }
    }
    bins.add(sums);
  });
}

std::unique_ptr<Simulation> make_simulation(Backend& backend, RunRecord& record) {
  return record.config.is_gauge() ? make_gauge_simulation(backend, record)
                                  : make_hubbard_simulation(backend, record);
}

}  // namespace dqmc
