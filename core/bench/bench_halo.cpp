#include <fmt/format.h>

#include "core/bench/bench.hpp"
#include "core/bench/one_walker.hpp"
#include "core/solver/cr_solver.hpp"

namespace dqmc {
namespace {

constexpr int kRepeats = 100;

struct Costs {
  double exchange;
  double sum;
  double iteration;
  std::vector<Complex> x;
};

Costs costs_on(const Bench& bench, const Communicator& ranks) {
  Backend& backend = bench.backend;
  OneWalker walker(backend, bench.config, ranks);
  LinearSystem& system = walker.walkers.linear_system();
  const TimeSplit& time = system.time;
  const Index width = Index{2} * system.op().ndim;
  FermionOperator op(backend, system.matrix, time, bench.config.fermions().flavors() / 2);
  Buffer<double> field(backend, walker.field.length());
  draw_normal(backend, 1,
              {{1, 0},
               Purpose::kInitialField,
               field.size(),
               0.5,
               field.data(),
               Index{walker.field.kind().components} * time.slices().first});
  system.write(field.data());
  Buffer<Complex> b(backend, op.size());
  Buffer<Complex> x(backend, op.size());
  draw_normal(backend, 1,
              {{1, 0},
               Purpose::kBenchmark,
               2 * system.op().volume(),
               1,
               as_reals(b.data()),
               width * time.slices().first,
               op.systems()});

  const auto each = [&](const std::function<void()>& work) {
    return bench.median_seconds([] {},
                                [&] {
                                  for (int k = 0; k < kRepeats; ++k) work();
                                }) /
           kRepeats;
  };
  Halo halo(backend, time, op.systems(), width);
  BatchedDot dot(backend, op.systems(), ranks);
  CrSolver solver(backend, op, preconditioner_of(bench.config.solver, bench.config.fermions()));
  int iterations = 0;
  const double solve = bench.median_seconds(
      [] {},
      [&] { iterations = solver.solve(b.data(), x.data(), {1e-10, kRepeats})[0].iterations; });
  return {each([&] { halo.fetch(Neighbour::kLater, as_reals(b.data())); }),
          each([&] { dot(1, b.data(), b.data()); }), solve / iterations,
          time.join(x.download(), width / 2)};
}

}  // namespace

std::vector<Timing> Bench::time_halo(const Communicator& ranks) const {
  const Costs split = costs_on(*this, ranks);
  // The others would take a share of a common device.
  const Costs whole = ranks.leads() ? costs_on(*this, {}) : split;
  if (ranks.size() > 1) ranks.transport()->wait_quietly();
  const char* baseline = "the same on one rank";
  const char* buffers = "";
  if (ranks.size() > 1 && !backend.uses_host_memory())
    buffers = ranks.transport()->reads_device_memory() ? ", device buffers" : ", pinned buffers";
  return {{fmt::format("halo exchange of {} sites, {} ranks{}", config.lattice.ndim, ranks.size(),
                       buffers),
           split.exchange, baseline, whole.exchange, 0, 0},
          {"sum over ranks", split.sum, baseline, whole.sum, 0, 0},
          {"CR iteration", split.iteration, baseline, whole.iteration, 0,
           relative_difference(split.x, whole.x)}};
}

}  // namespace dqmc
