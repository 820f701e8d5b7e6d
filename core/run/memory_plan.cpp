#include "core/run/memory_plan.hpp"

#include <fmt/format.h>

#include "core/base/error.hpp"
#include "core/base/host_memory.hpp"
#include "core/io/saved_fields.hpp"
#include "core/solver/cr_solver.hpp"
#include "core/stabilize/green_functions.hpp"
#include "core/stats/bins.hpp"

namespace dqmc {
namespace {

double field_bytes(const Config& config) {
  double bytes = 0;
  for (const StoredField& field : config.fields()) bytes += field.bytes(config.time.ltrot);
  return bytes;
}

// On the device, as each part states it.
double chain_bytes(const Sampler& sampler, const Algorithm& algorithm, const Catalogue& catalogue) {
  double bytes = 0;
  for (const ChainPart* part : sampler.parts()) bytes += part->bytes_for_walker(algorithm);
  for (const MeasurementPlan& plan : catalogue.plans(sampler, algorithm.time_ranks))
    bytes += plan.bytes_for_walker;
  return bytes;
}

double walker_bytes(const Config& config, const Catalogue& catalogue) {
  double bytes = chain_bytes(*config.model.sampler, config.algorithm(), catalogue);
  for (const Companion& own : config.model.companions.list)
    bytes += own.replicas *
             chain_bytes(*own.sampler, own.algorithm(config.algorithm()), own.catalogue());
  return bytes;
}

// A complex factor for each place where the field enters B.
double factor_bytes(const Fermions& fermions) {
  return 16.0 * fermions.time.ltrot *
         (fermions.layers.on_bonds ? fermions.lattice.bonds() : fermions.lattice.ndim);
}

std::string gibibytes(double bytes) { return fmt::format("{:.2f} GiB", bytes / 0x1p30); }

// The most that the run has at any time.
double stored_bins(const Config& config, int walkers, Index length) {
  const Bins bins(walkers, length, Bins::most_rows_for(walkers, length, config.run.bins));
  return static_cast<double>(
      std::min(bins.most_bins(), config.run.sweeps / config.measure.every * bins.groups()));
}

}  // namespace

MemoryNeed memory_for_run(const Config& config, int walkers, Placement placement) {
  // The leader holds the state, its completed copy, and the file's image twice.
  constexpr double kCopies = 4;
  const Catalogue catalogue = config.catalogue();
  const ObservableSet observables = catalogue.observables();
  const double row = 8 * static_cast<double>(observables.measured_length());
  const double sums = Bins::groups_for(walkers) * row;
  const double rows = stored_bins(config, walkers, observables.measured_length()) + 2;
  const auto own = static_cast<double>(ceil_div(walkers, placement.ranks / config.time_ranks));
  const double fields = walkers * field_bytes(config);
  const double saved = config.run.save_fields > 0 ? std::min(saved_field_bytes(config, walkers),
                                                             FieldWriter::kBufferBytes + fields)
                                                  : 0;
  // The replicas of a ladder run together, and each stands for all.
  const double runs = config.run.replica ? config.run.replica->count : 1;
  return {
      runs * placement.ranks_on_device * (own * (walker_bytes(config, catalogue) + 2 * row) + sums),
      runs * placement.ranks_on_node * sums +
          (kCopies - 1 + runs) *
              (rows * 8 * static_cast<double>(observables.length()) + fields + saved)};
}

double file_bytes(const Config& config, int walkers) {
  // The headers of one observable's datasets, and the tables of one site.
  constexpr double kObservable = 2700;
  constexpr double kSite = 120;
  const ObservableSet observables = config.catalogue().observables();
  const Index count = Bins::count_after(
      walkers, Bins::most_rows_for(walkers, observables.measured_length(), config.run.bins),
      config.run.sweeps / config.measure.every);
  const Index binned =
      config.run.derived_bins ? observables.length() : observables.measured_length();
  return 8 * static_cast<double>(count * binned + 2 * observables.length()) +
         walkers * field_bytes(config) +
         kObservable * static_cast<double>(observables.list().size() + 10) +
         kSite * config.lattice.ndim;
}

double saved_field_bytes(const Config& config, int walkers) {
  const Index count = config.run.save_fields > 0 ? config.run.sweeps / config.run.save_fields : 0;
  return static_cast<double>(count) * walkers *
         config.model.sampler->field().bytes(config.time.ltrot);
}

MemoryNeed memory_for_solve(const Config& config, Index right_sides) {
  const Fermions& fermions = config.fermions();
  const double vectors = static_cast<double>(right_sides) * fermions.vector_bytes();
  return {(CrSolver::kWorkVectors + 2) * vectors + 2 * factor_bytes(fermions),
          4 * vectors + factor_bytes(fermions)};
}

MemoryNeed memory_for_green(const Config& config) {
  const Fermions& fermions = config.fermions();
  return {GreenFunctions<Complex>::kWorkMatrices * fermions.matrix_bytes() + factor_bytes(fermions),
          4 * fermions.matrix_bytes() + factor_bytes(fermions)};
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
