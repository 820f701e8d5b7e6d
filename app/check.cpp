#include <fmt/format.h>

#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "core/base/host_memory.hpp"
#include "core/base/log.hpp"
#include "core/config/remarks.hpp"
#include "core/config/survey.hpp"
#include "core/results/limits.hpp"
#include "core/run/memory_plan.hpp"
#include "core/run/plan.hpp"
#include "core/run/preflight.hpp"
#include "core/run/progress.hpp"
#include "core/run/time_estimate.hpp"

namespace dqmc {
namespace {

struct Needs {
  MemoryNeed memory{};
  double file_bytes = 0;
  double lean_file_bytes = 0;  // without the bins that can be derived
  double field_bytes = 0;
  std::optional<double> seconds;
};

std::string megabytes(double bytes) {
  return fmt::format("{:.{}f} MB", bytes / 1e6, bytes < 1e7 ? 2 : 0);
}

// On the fewest ranks that the config allows, each with a device of its own.
Needs needs_of(Backend& backend, const RunRecord& record, std::optional<double> trial_seconds) {
  Config planned = record.config;
  const int walkers = record.walkers();
  const MemoryNeed work = RunMemory(backend, planned, {planned.time_ranks}).need(walkers);
  std::optional<double> seconds;
  if (trial_seconds && fits(backend, {work.device * planned.time_ranks, work.host})) {
    const TimeEstimate estimate = estimate_time(backend, record, *trial_seconds);
    seconds = estimate.seconds / planned.time_ranks;
    planned.run.sweeps = estimate.sweeps;
  }
  Config lean = planned;
  lean.run.derived_bins = false;
  return {work, file_bytes(planned, walkers), file_bytes(lean, walkers),
          saved_field_bytes(planned, walkers), seconds};
}

// What the run will decide stays `auto`, so that the printed config is as safe as the given one.
void print_plan(const RunRecord& record) {
  Config shown = record.config;
  shown.run.automatic_warmup = record.requested.run.automatic_warmup;
  shown.run.automatic_sweeps = record.requested.run.automatic_sweeps;
  shown.run.sweeps = record.requested.run.sweeps;
  if (record.state.of<Steering>().most_walkers > 0) shown.run.walkers.reset();
  shown.sampler.population = record.requested.sampler.population;
  shown.sampler.release = record.requested.sampler.release;
  if (shown.limits.any()) shown.stabilization = record.requested.stabilization;
  fmt::print("{}", to_yaml(settings_of(shown)));
  for (const RunRecord& step : record.steps)
    fmt::print("# it begins with a step at {}\n", label_of_step(shown.limits, step));
}

// A line for each x, with blanks between cells of several orbitals.
void print_sublattices(const Lattice& lattice) {
  constexpr std::size_t kMostShown = 512;
  const std::vector<int> signs = lattice.staggered_signs();
  if (signs.empty()) {
    return fmt::print(
        "# sublattices: none, since the bonds scaled by t are not bipartite, so there "
        "is no spin_af\n");
  }
  const std::size_t orbitals = lattice.crystal ? lattice.crystal->orbitals() : 1;
  const std::size_t row = lattice.crystal ? signs.size() / lattice.grid().lx : signs.size();
  std::string pattern;
  for (std::size_t site = 0; site < std::min(signs.size(), kMostShown); ++site) {
    if (site % row == 0) {
      pattern += lattice.crystal && lattice.crystal->dimensions() == 1 && site > 0 ? " " : "\n#   ";
    } else if (orbitals > 1 && site % orbitals == 0) {
      pattern += ' ';
    }
    pattern += signs[site] > 0 ? '+' : '-';
  }
  const bool given = lattice.crystal && lattice.crystal->cell.orbitals.front().sublattice != 0;
  fmt::print("# sublattices of spin_af, site by site, from {}:{}{}\n",
             given ? "the orbitals' key sublattice" : "the bonds scaled by t", pattern,
             signs.size() > kMostShown ? " ..." : "");
}

void print_summary(const Backend& backend, const Needs& needs, const std::string& proviso) {
  constexpr double kWorthSaving = 2e7;
  const auto [device, host, reserve] = needs.memory;
  fmt::print("# device: {}\n# memory: {}\n# file size: {}\n", backend.description(),
             backend.uses_host_memory()
                 ? megabytes(device + host)
                 : fmt::format("{} on the GPU, {} on the host", megabytes(device), megabytes(host)),
             megabytes(needs.file_bytes));
  if (needs.file_bytes - needs.lean_file_bytes > kWorthSaving) {
    fmt::print("# run.derived_bins: false would make that {}, with the same results\n",
               megabytes(needs.lean_file_bytes));
  }
  if (needs.field_bytes > 0) fmt::print("# saved fields: {}\n", megabytes(needs.field_bytes));
  if (!needs.seconds) return;
  fmt::print("# time: {} ({:.3g} s){}\n", clock_time(*needs.seconds), *needs.seconds, proviso);
}

// What check has found of the points, before it prints any.
struct Survey {
  struct Point {
    Index number;
    Index stand_in;
    std::string label;
  };
  std::vector<Point> points;
  bool is_all_built = true;
};

Survey survey_with_files(const Study& study, bool overwrites) {
  Survey survey;
  Preflight preflight(study, overwrites);
  survey_points(study, [&](Index number, const Config& config, Index stand_in) {
    preflight.add(number, config);
    survey.points.push_back(
        {number, stand_in, config.scan_point + " " + config.output.filename().string()});
    survey.is_all_built = survey.is_all_built && stand_in == number;
  });
  // The config may be checked for another output than the default.
  try {
    for (const auto& [number, refusal] : preflight.points_to_pass())
      warn("`dqmc run` would pass by point {}: {}", number / study.replicas(), refusal);
    for (const std::string& line : preflight.superseded()) tell("note: {}", line);
  } catch (const InputError& error) {
    warn("`dqmc run` would refuse this: {}", error.what());
  }
  return survey;
}

}  // namespace

// All but the config is comments, so the output is a config too.
ExitStatus check_command(const Arguments& arguments) {
  constexpr double kTrialSeconds = 6;
  const Study study(arguments.config, arguments.overrides, arguments.output, arguments.point);
  const Survey survey = survey_with_files(study, arguments.overwrite);
  const auto built = std::ranges::count_if(
      survey.points, [](const Survey::Point& point) { return point.stand_in == point.number; });
  const Device device = open_device(arguments.device);
  std::optional<double> trial_seconds;
  if (!arguments.no_timing)
    trial_seconds = kTrialSeconds * std::min(1.0, 4 / static_cast<double>(built));

  // The program and its libraries, before any work.
  const MemoryNeed idle{device.backend->uses_host_memory() ? 0 : 7e8, resident_host_bytes()};
  std::string proviso;
  std::set<std::string> remarks;
  std::vector<std::string> explained;
  const auto describe = [&](Index number) {
    const Config config = study.point(number);
    const RunRecord record = plan_run(*device.backend, config, {config.time_ranks});
    const Config& planned = record.config;
    require_trial_state(*device.backend, planned);
    const Index job = number / study.replicas();
    if (number == survey.points.front().number) {
      if (study.is_scan())
        fmt::print("# a scan of {} points; this is point {}\n", study.points() / study.replicas(),
                   job);
      print_plan(record);
      print_sublattices(planned.lattice);
    }
    // A scan may pass from one decoupling to another.
    if (planned.model.explanation != explained) {
      explained = planned.model.explanation;
      const std::string place = survey.is_all_built ? fmt::format("from point {} on, ", job)
                                                    : fmt::format("at point {}, ", job);
      for (const std::string& line : explained)
        fmt::print("# {}{}\n", study.is_scan() ? place : "", line);
    }
    for (const std::string& remark : remarks_on(planned)) {
      if (remarks.insert(remark).second) tell("{}", remark);
    }
    proviso = std::string(config.run.target_error.empty() ? "" : " to reach run.target_error") +
              (config.run.automatic_warmup ? ", or more if the walkers are slow to settle" : "");
    return needs_of(*device.backend, record, trial_seconds);
  };

  Needs total;
  std::map<Index, Needs> needs_of_built;
  for (const auto& [number, stand_in, label] : survey.points) {
    if (stand_in == number) needs_of_built[number] = describe(number);
    const Needs& needs = needs_of_built.at(stand_in);
    if (study.is_scan()) {
      fmt::print("# point {}: {}{}\n", number / study.replicas(), label,
                 needs.seconds ? " " + clock_time(*needs.seconds) : "");
    }
    total.memory = {std::max(total.memory.device, idle.device + needs.memory.device),
                    std::max(total.memory.host, idle.host + needs.memory.host)};
    total.file_bytes += needs.file_bytes;
    total.field_bytes += needs.field_bytes;
    total.lean_file_bytes += needs.lean_file_bytes;
    if (needs.seconds) total.seconds = total.seconds.value_or(0) + *needs.seconds;
  }
  if (!survey.is_all_built) {
    fmt::print(
        "# the values of all points are checked, and the models of {}, among them the "
        "extremes; `dqmc run` checks every model before it starts\n",
        built);
  }
  print_summary(*device.backend, total, proviso);
  return kFinished;
}

}  // namespace dqmc
