#include "core/backend/cpu/cpu_backend.hpp"
#include "core/run/plan.hpp"
#include "core/run/simulation.hpp"
#include "core/sampler/trajectories.hpp"
#include "tests/support.hpp"

namespace dqmc::test {
namespace {

RunRecord short_run(Backend& backend, const Config& config) {
  RunRecord record = plan_run(backend, config);
  Simulation simulation(backend, record);
  while (record.state.sweeps_done < record.planned_sweeps()) simulation.sweep();
  simulation.store();
  return record;
}

void compare_devices(const Config& config) {
  REQUIRE_FALSE(device().uses_host_memory());
  const RunState gpu = short_run(device(), config).state;
  const RunState cpu = short_run(*make_cpu_backend(), config).state;

  CHECK(cpu.of<TrajectoryCounts>().abandoned == 0);
  if (!config.model.sampler->continuous.empty()) {
    CHECK(largest_difference(std::get<StoredField::Continuous>(gpu.fields[0].values),
                             std::get<StoredField::Continuous>(cpu.fields[0].values)) < 1e-8);
  } else {
    CHECK((gpu.fields[0].values == cpu.fields[0].values));
  }
  CHECK(gpu.of<MomentCounts>().turns == cpu.of<MomentCounts>().turns);
  CHECK(gpu.diagnostics.moves.accepted == cpu.diagnostics.moves.accepted);
  const ObservableSet observables = config.catalogue().observables();
  for (const Observable& observable : observables.list()) {
    if (observable.derive) continue;
    CAPTURE(observable.name);
    for (Index bin = 0; bin < cpu.bins.count(); ++bin) {
      const auto values = [&](const RunState& state) {
        const auto span = Means(observables, state.bins.means(bin))[observable.name];
        return std::vector(span.begin(), span.end());
      };
      // Rounding moves the step at which a solve stops, and noise vectors are solved to 1e-7.
      const double bound = config.measure.estimator == Estimator::kStochastic ? 1e-4 : 1e-7;
      CHECK(largest_difference(values(gpu), values(cpu)) <
            (observable.name == "cr_iterations" ? 3 : bound));
    }
  }
}

}  // namespace

// Hidden unless asked for by its tag, because it needs --device gpu.
TEST_CASE("the GPU makes the same moves and measurements as the CPU", "[.][against_cpu]") {
  Overrides overrides =
      GENERATE(Overrides{"model.flavors=4"}, Overrides{"model.J=6"}, Overrides{"sampler.type=hmc"},
               Overrides{"measure.estimator=stochastic", "sampler.move_weight=pseudofermion"},
               Overrides{"lattice.size=[3, 4]", "lattice.boundary=[open, periodic]"},
               Overrides{"lattice.size=[10, 12]", "time.ltrot=21", "model.compact=false"});
  CAPTURE(overrides);
  overrides.insert(overrides.end(),
                   {"run={walkers: 3, warmup: 1, sweeps: 1}", "sampler.global_moves=3",
                    "solver={tolerance: 1e-12, force_tolerance: 1e-12, precision: double}"});
  const Config config = gauge_config(overrides);
  compare_devices(config);
}

TEST_CASE("the GPU walks the constrained path as the CPU does", "[.][against_cpu]") {
  Overrides overrides = GENERATE(
      Overrides{"lattice.size=[4, 4]", "model.particles=[5, 5]"},
      Overrides{"lattice.size=[13, 11]", "model.particles=[61, 58]", "model.kinetic=exact"},
      Overrides{"lattice.size=[10, 7]", "lattice.boundary=[0.7, open]", "model.particles=[30, 30]"},
      Overrides{"lattice.size=[9, 8]", "model.U=-3", "model.particles=[31, 31]"},
      Overrides{"lattice.size=[7, 5]", "model.V=1", "model.particles=[14, 13]"},
      Overrides{"model.flavors=3", "model.particles=[4, 3, 1]", "lattice.boundary=[0.3, 0.5]"});
  CAPTURE(overrides);
  overrides.insert(
      overrides.end(),
      {"time={theta: 0.4, window: 0.2, dtau: 0.05}", "run={walkers: 16, warmup: 0, sweeps: 2}",
       "sampler={type: constrained_path, populations: 2, release: 0.1}"});
  compare_devices(hubbard_config(overrides));
}

TEST_CASE("the GPU moves phonons as the CPU does", "[.][against_cpu]") {
  Overrides overrides = GENERATE(
      Overrides{"model={type: holstein, omega: 1, g: 0.7, U: 2}"},
      Overrides{"model={type: ssh, omega: 1, g: 0.3}", "lattice.size=[7, 6]",
                "time={theta: 0.5, dtau: 0.125}"},
      Overrides{"model={type: ssh, omega: 1, g: 0.3}",
                "sampler={type: hmc, move_weight: determinant}"},
      Overrides{"model={type: holstein, omega: 1, g: 0.7}", "measure.estimator=stochastic"});
  CAPTURE(overrides);
  overrides.insert(overrides.end(),
                   {"run={walkers: 3, warmup: 1, sweeps: 1}", "measure.time_displaced=true",
                    "solver={tolerance: 1e-12, force_tolerance: 1e-12, precision: double}"});
  compare_devices(hubbard_config(overrides));
}

TEST_CASE("the GPU makes the same Hubbard trajectories as the CPU", "[.][against_cpu]") {
  Overrides overrides =
      GENERATE(Overrides{"lattice={type: honeycomb, size: [5, 6]}", "time.ltrot=23", "model.U=2",
                         "measure.estimator=stochastic"},
               Overrides{"model={type: hubbard, U: -3, mu: 0.4, kinetic: exact}"});
  CAPTURE(overrides);
  // From a random start a long trajectory is unstable, and then rounding decides its course.
  overrides.insert(
      overrides.end(),
      {"run={walkers: 2, warmup: 1, sweeps: 1}",
       "sampler={type: hmc, steps: 3, trajectory_length: 0.1}", "measure.time_displaced=true",
       "solver={tolerance: 1e-12, force_tolerance: 1e-12, precision: double}"});
  compare_devices(hubbard_config(overrides));
}

TEST_CASE("the GPU makes the same Hubbard sweeps as the CPU", "[.][against_cpu]") {
  Overrides overrides = GENERATE(
      Overrides{"lattice.size=8", "model.kinetic=exact"},
      Overrides{"lattice.size=[14, 10]", "stabilization.method=jacobi_svd"},
      Overrides{"lattice.size=[9, 8]", "model={type: hubbard, U: -3, mu: 0.4, kinetic: exact}",
                "lattice.boundary=[0.3, 1]"},
      Overrides{"lattice={type: kagome, size: [5, 5], boundary: [0.3, open]}", "model.t2=0.2"},
      Overrides{"lattice={type: cubic, size: [5, 4, 4]}", "model.mu=-1"});
  CAPTURE(overrides);
  overrides.insert(overrides.end(),
                   {"run={walkers: 2, warmup: 1, sweeps: 1}", "sampler.global_moves=1",
                    "stabilization.interval=4", "measure.time_displaced=true"});
  compare_devices(hubbard_config(overrides));
}

TEST_CASE("the GPU makes the same sweeps of any Hamiltonian as the CPU", "[.][against_cpu]") {
  Overrides overrides = GENERATE(
      Overrides{"lattice={type: honeycomb, size: 6}", "model={type: t_v, V: 1.35}"},
      Overrides{"lattice.size=[10, 8]", "model={type: hubbard, flavors: 4, U: 4, V: 0.5}"},
      Overrides{"lattice.size=[9, 8]", "model={type: hubbard, flavors: 3, U: 2, V: 0.3, mu: -1}"},
      Overrides{"lattice.size=[7, 6]",
                "model={type: hubbard, U: 7, h: 0.3, kinetic: exact, interactions: [{square: "
                "[{offset: [1, 0], spin: y}, {offset: [0, 1]}], strength: 0.05}]}"},
      Overrides{"lattice.size=[9, 8]",
                "model={type: hubbard, U: 3, mu: 0.2, interactions: [{square: [{offset: [1, 0], "
                "spin: z}, {offset: [0, 1]}, {}], strength: -0.05}]}"});
  CAPTURE(overrides);
  overrides.insert(overrides.end(),
                   {"run={walkers: 2, warmup: 1, sweeps: 1}", "sampler.global_moves=1",
                    "time.ltrot=3", "stabilization.interval=2", "measure.time_displaced=true"});
  compare_devices(hubbard_config(overrides));
}

TEST_CASE("the GPU projects the same ground states as the CPU", "[.][against_cpu]") {
  Overrides overrides =
      GENERATE(Overrides{"lattice={type: honeycomb, size: 15}", "stabilization.keep_every=2"},
               Overrides{"lattice={type: square, size: [12, 10], boundary: [0.3, open]}",
                         "model.particles=[70, 31]", "model.kinetic=exact"},
               Overrides{"lattice.size=6", "model.h=0.5"});
  CAPTURE(overrides);
  overrides.insert(overrides.end(),
                   {"run={walkers: 2, warmup: 1, sweeps: 1}", "sampler.global_moves=1",
                    "time={theta: 0.3, window: 0.2, dtau: 0.1}", "stabilization.interval=2",
                    "measure.time_displaced=true"});
  compare_devices(hubbard_config(overrides));
}

TEST_CASE("the GPU measures a user's operators as the CPU does", "[.][against_cpu]") {
  Overrides overrides = GENERATE(
      Overrides{"lattice={type: square, size: [9, 6], boundary: [open, antiperiodic]}"},
      Overrides{"lattice={type: honeycomb, size: [5, 3], boundary: [open, 0.4]}", "model.mu=0.3"},
      Overrides{"lattice={type: square, size: [5, 4], boundary: [open, 0.4]}", "model.U=2",
                "sampler={type: hmc, steps: 3, trajectory_length: 0.1}",
                "measure.estimator=stochastic"});
  CAPTURE(overrides);
  overrides.insert(
      overrides.end(),
      {"run={walkers: 2, warmup: 0, sweeps: 1}", "time.ltrot=3", "measure.time_displaced=true",
       "solver={tolerance: 1e-12, force_tolerance: 1e-12, precision: double}",
       "operators.a=[{offset: [1, 1], phase: 0.3, spin: y}, {spin: z}]",
       "operators.b=[{pair: [up, down], offset: [1, 0]}, {pair: [up, down]}]",
       "measure.correlators=[[a, b]]", "measure.site_resolved=[a, green]",
       "measure.unwrapped=[b, density]"});
  compare_devices(hubbard_config(overrides));
}

}  // namespace dqmc::test
