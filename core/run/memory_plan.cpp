#include "core/run/memory_plan.hpp"

#include <fmt/core.h>

#include "core/base/error.hpp"
#include "core/base/host_memory.hpp"
#include "core/measure/observables.hpp"
#include "core/model/hubbard.hpp"
#include "core/model/u1_gauge.hpp"
#include "core/solver/cr_solver.hpp"
#include "core/stabilize/interval_tuner.hpp"
#include "core/stats/bins.hpp"

namespace dqmc {
namespace {

struct Sizes {
  explicit Sizes(const Config& config)
      : vector(16.0 * config.lattice.ndim * config.time.ltrot),
        field(8.0 * config.lattice.bonds() * config.time.ltrot),
        matrix(16.0 * config.lattice.ndim * config.lattice.ndim) {}

  double vector;
  double field;  // of angles; one of phases is twice that
  double matrix;
};

// The CPU's Jacobi sweeps work on copies of two matrices.
constexpr double kJacobiCopies = 2;

double matrices_for_passes(const Config& config, int interval) {
  return kJacobiCopies + static_cast<double>(GreenFunctions<Complex>::matrices_for_passes(
                             config.time.ltrot, interval));
}

// Of each of the two, `host` is the walker's share of a checkpoint.
MemoryNeed gauge_walker(const Config& config) {
  // Field, position, momentum, gradient, proposal, sines, and three fields of phases.
  constexpr double kFields = 12;
  const Sizes sizes(config);
  const double matrices =
      matrices_for_passes(config, gauge_stabilization(config).interval.value_or(1));
  const double vectors = 0.5 * config.model.flavors * (CrSolver::kWorkVectors + 2) + 1;
  return {matrices * sizes.matrix + vectors * sizes.vector + kFields * sizes.field, sizes.field};
}

MemoryNeed hubbard_walker(const Config& config) {
  // The measurement's hole and the sampler's three blocks.
  constexpr double kOtherMatrices = 4;
  // The field, and its copies for a fallback.
  constexpr double kFields = 3;
  const Sizes sizes(config);
  const int interval = config.stabilization.interval.value_or(
      IntervalTuner::shortest(config.growth(), config.time.ltrot));
  const double share = spins_of(spin_symmetry(config)) * (config.lattice.is_complex() ? 1 : 0.5);
  const double field = sizes.vector / sizeof(Complex);
  return {share * ((matrices_for_passes(config, interval) + kOtherMatrices) * sizes.matrix +
                   sizes.vector) +
              kFields * field,
          field};
}

std::string gibibytes(double bytes) { return fmt::format("{:.2f} GiB", bytes / 0x1p30); }

}  // namespace

MemoryNeed memory_for_run(const Config& config, int walkers) {
  // Bins, their completed copy, and the file's image twice.
  constexpr double kBinCopies = 4;
  const ObservableSet observables = observables_of(config);
  const Bins bins(walkers, 0, Bins::resolution_for(observables.measured_length()));
  const double row = 8 * static_cast<double>(observables.measured_length());
  const double completed_row = 8 * static_cast<double>(observables.length());
  const MemoryNeed walker = config.is_gauge() ? gauge_walker(config) : hubbard_walker(config);
  return {
      walkers * (walker.device + 2 * row) + bins.groups() * row,
      kBinCopies * (static_cast<double>(bins.most_bins()) * completed_row + walkers * walker.host)};
}

MemoryNeed memory_for_solve(const Config& config, Index right_sides) {
  const Sizes sizes(config);
  const double vectors = static_cast<double>(right_sides) * sizes.vector;
  return {(CrSolver::kWorkVectors + 2) * vectors + 4 * sizes.field, 4 * vectors + 2 * sizes.field};
}

MemoryNeed memory_for_green(const Config& config) {
  const Sizes sizes(config);
  return {(GreenFunctions<Complex>::kWorkMatrices + kJacobiCopies) * sizes.matrix + 2 * sizes.field,
          4 * sizes.matrix + 2 * sizes.field};
}

bool fits(const Backend& backend, MemoryNeed need) {
  if (backend.uses_host_memory()) return need.device + need.host <= backend.free_bytes();
  return need.device <= backend.free_bytes() && need.host <= free_host_bytes();
}

void require_memory(const Backend& backend, MemoryNeed need, const Config& config,
                    const std::string& advice) {
  if (fits(backend, need)) return;
  const std::string sizes =
      backend.uses_host_memory()
          ? fmt::format("{} of memory, and {} are free", gibibytes(need.device + need.host),
                        gibibytes(backend.free_bytes()))
          : fmt::format("{} of GPU memory and {} of host memory, and {} and {} are free",
                        gibibytes(need.device), gibibytes(need.host),
                        gibibytes(backend.free_bytes()), gibibytes(free_host_bytes()));
  throw InputError(fmt::format("{}: this job needs {}; {}", config.source, sizes, advice));
}

}  // namespace dqmc
