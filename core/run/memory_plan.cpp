#include "core/run/memory_plan.hpp"

#include <fmt/format.h>

#include "core/backend/counting_backend.hpp"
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

// With their labels, which a file has in two forms.
double snapshot_bytes(const Config& config, int walkers) {
  const double each =
      2.0 * sizeof(SnapshotLabel) + config.lattice.ndim * config.fermions().flavors();
  const Index measurements = config.run.sweeps / config.measure.every;
  const double count = 1.0 * config.measure.snapshots * walkers * static_cast<double>(measurements);
  return std::min(each * count, 2 * SnapshotAlbum::kMostBytes);
}

// Of one complex field, as the commands for a single field have it.
template <class Work>
double counted_for_field(Backend& backend, const Fermions& fermions, const Work& work) {
  CountingBackend counting(backend);
  FermionMatrix<Complex> matrix(counting, fermions.lattice, fermions.time.dtau, fermions.time.ltrot,
                                1, fermions.layers);
  work(counting, matrix);
  return counting.peak_bytes();
}

// On the host: a complex factor for each place where the field enters B.
double factor_bytes(const Fermions& fermions) {
  return 16.0 * fermions.time.ltrot *
         (fermions.layers.on_bonds ? fermions.lattice.bonds() : fermions.lattice.ndim);
}

std::string gibibytes(double bytes) { return fmt::format("{:.2f} GiB", bytes / 0x1p30); }

// Those of the two probes of a target density.
Index probed_rows(const Config& config, int walkers) {
  return config.tunes_density() ? 2 * Bins::groups_for(walkers) : 0;
}

// The most that the run has at any time.
double stored_bins(const Config& config, int walkers, Index length) {
  const Bins bins(walkers, length, Bins::most_rows_for(walkers, length, config.run.bins));
  if (config.run.automatic_sweeps) return static_cast<double>(bins.most_bins());
  return static_cast<double>(
      std::min(bins.most_bins(), config.run.sweeps / config.measure.every * bins.groups()));
}

}  // namespace

RunMemory::RunMemory(Backend& backend, Config config, Placement placement)
    : backend_(backend), config_(std::move(config)), placement_(placement) {
  for (const Config& step : config_.steps())
    steps_.emplace_back(step, step.catalogue().observables());
}

DeviceBytes RunMemory::counted(int walkers) {
  if (counts_.contains(walkers)) return counts_.at(walkers);
  DeviceBytes sum{0, 0};
  for (const auto& [step, observables] : steps_) {
    const auto [usual, with_fallback] = dry_run(backend_, step, walkers);
    sum = {sum.usual + usual, sum.with_fallback + with_fallback};
  }
  return counts_[walkers] = sum;
}

int RunMemory::on_one_rank(int walkers) const {
  return static_cast<int>(ceil_div(walkers, placement_.ranks / config_.time_ranks));
}

MemoryNeed RunMemory::bound(int walkers) {
  const auto [usual, with_fallback] = counted(1);
  return with_bins({on_one_rank(walkers) * usual, on_one_rank(walkers) * with_fallback}, walkers);
}

// A dry run has real arrays on the host, so it takes few walkers, and the need is extrapolated.
MemoryNeed RunMemory::need(int walkers) {
  constexpr int kMany = 32;
  if (counted(1).usual > 2 * backend_.free_bytes()) return bound(walkers);
  const int most = kMany * counted(1).usual < backend_.free_bytes() ? kMany : 2;
  const int own = on_one_rank(walkers);
  if (own <= most) return with_bins(counted(own), walkers);
  const int half = most / 2;
  const auto extrapolated = [&](double DeviceBytes::* bytes) {
    return counted(most).*bytes +
           (counted(most).*bytes - counted(half).*bytes) * (own - most) / half;
  };
  return with_bins({extrapolated(&DeviceBytes::usual), extrapolated(&DeviceBytes::with_fallback)},
                   walkers);
}

bool RunMemory::fits(int walkers) {
  return dqmc::fits(backend_, bound(walkers)) || dqmc::fits(backend_, need(walkers));
}

MemoryNeed RunMemory::with_bins(DeviceBytes of_rank, int walkers) const {
  // The leader holds the state, its completed copy, and the file's image twice.
  constexpr double kCopies = 4;
  double sums = 0;
  double bins = 0;
  double fields = 0;
  for (const auto& [step, observables] : steps_) {
    const Index measured = observables.measured_length();
    sums += 8.0 * Bins::groups_for(walkers) * static_cast<double>(measured);
    bins += (stored_bins(step, walkers, measured) + 2 +
             static_cast<double>(probed_rows(step, walkers))) *
            8 * static_cast<double>(observables.length());
    fields += walkers * field_bytes(step) + snapshot_bytes(step, walkers);
  }
  const double saved = config_.run.save_fields > 0 ? std::min(saved_field_bytes(config_, walkers),
                                                              FieldWriter::kBufferBytes + fields)
                                                   : 0;
  // Each replica of a ladder stands for all.
  const double runs = config_.run.replica ? config_.run.replica->count : 1;
  const double on_device = runs * placement_.ranks_on_device;
  return {on_device * (of_rank.usual + sums),
          runs * placement_.ranks_on_node * sums + (kCopies - 1 + runs) * (bins + fields + saved),
          on_device * (of_rank.with_fallback - of_rank.usual)};
}

double file_bytes(const Config& config, int walkers) {
  // The headers of one observable's datasets, and the tables of one site.
  constexpr double kObservable = 2700;
  constexpr double kSite = 120;
  if (config.limits.any()) {
    // The limit itself is about as large as the coarsest step.
    const std::vector<Config> steps = config.steps();
    double bytes = file_bytes(steps.front(), walkers);
    for (const Config& step : steps) bytes += file_bytes(step, walkers);
    return bytes;
  }
  const ObservableSet observables = config.catalogue().observables();
  const Index count = Bins::count_after(
      walkers, Bins::most_rows_for(walkers, observables.measured_length(), config.run.bins),
      config.run.sweeps / config.measure.every);
  const Index binned =
      config.run.derived_bins ? observables.length() : observables.measured_length();
  return 8 * static_cast<double>(count * binned + 2 * observables.length() +
                                 probed_rows(config, walkers) * observables.measured_length()) +
         walkers * field_bytes(config) + snapshot_bytes(config, walkers) +
         kObservable * static_cast<double>(observables.list().size() + 10) +
         kSite * config.lattice.ndim;
}

double saved_field_bytes(const Config& config, int walkers) {
  const Index count = config.run.save_fields > 0 ? config.run.sweeps / config.run.save_fields : 0;
  return static_cast<double>(count) * walkers *
         config.model.sampler->field().bytes(config.time.ltrot);
}

MemoryNeed memory_for_solve(Backend& backend, const Config& config, Index right_sides) {
  const Fermions& fermions = config.fermions();
  const auto solve = [&](Backend& counting, FermionMatrix<Complex>& matrix) {
    FermionOperator op(counting, matrix, {config.time.ltrot}, 1);
    Buffer<Complex> b(counting, op.size());
    Buffer<Complex> x(counting, op.size());
    std::ignore =
        CrSolver(counting, op, preconditioner_of(config.solver, fermions))
            .solve(b.data(), x.data(), SolveGoal::of(config.solver, config.solver.tolerance));
  };
  const auto systems = static_cast<double>(right_sides);
  return {systems * counted_for_field(backend, fermions, solve),
          4 * systems * fermions.vector_bytes() + factor_bytes(fermions)};
}

MemoryNeed memory_for_green(Backend& backend, const Config& config) {
  const Fermions& fermions = config.fermions();
  const auto invert = [&](Backend& counting, FermionMatrix<Complex>& matrix) {
    Profile profile(counting);
    GreenFunctions<Complex>(counting, profile, matrix,
                            {Stabilization::kJacobiSvd, config.time.ltrot})
        .determinants();
  };
  return {counted_for_field(backend, fermions, invert),
          4 * fermions.matrix_bytes() + factor_bytes(fermions)};
}

bool fits(const Backend& backend, MemoryNeed need) {
  const double device = need.device + need.reserve;
  if (backend.uses_host_memory()) return device + need.host <= backend.free_bytes();
  return device <= backend.free_bytes() && need.host <= free_host_bytes();
}

void require_memory(const Backend& backend, MemoryNeed need, const Config& config,
                    const std::string& advice) {
  if (fits(backend, need)) return;
  need.device += need.reserve;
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
