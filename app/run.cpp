#include <fmt/format.h>
#include <poll.h>
#include <unistd.h>

#include <system_error>

#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "core/base/log.hpp"
#include "core/config/survey.hpp"
#include "core/io/results_file.hpp"
#include "core/results/extrapolation.hpp"
#include "core/run/overwrite.hpp"
#include "core/run/preflight.hpp"
#include "core/run/runner.hpp"

namespace dqmc {
namespace {

void make_folder(const std::filesystem::path& folder) {
  std::error_code error;
  std::filesystem::create_directories(folder, error);
  if (error)
    throw InputError(
        fmt::format("{}: cannot be the scan's folder: {}", folder.string(), error.message()));
}

ExitStatus stopped(const Communicator& world, const std::string& place) {
  if (world.leads()) tell("stopped {}; the same command resumes it", place);
  return kStoppedEarly;
}

// They are all in the files, so a reader that has gone is no failure.
void print_results(const Study& study, const std::vector<ScanPoint>& points) {
  const auto is_closed_pipe = [] {
    pollfd output{STDOUT_FILENO, POLLOUT, 0};
    return poll(&output, 1, 0) > 0 && (output.revents & (POLLERR | POLLHUP)) != 0;
  };
  try {
    study.is_scan() ? print_report(points) : print_report(points.front().analysis);
  } catch (const std::system_error&) {
    if (!is_closed_pipe()) throw;
  }
  if (is_closed_pipe()) std::ignore = std::freopen("/dev/null", "w", stdout);
}

// On the leading rank. Returns the refusals of the points to pass by.
std::map<Index, std::string> prepare_scan(const Study& study, bool overwrites, bool is_replay) {
  Preflight preflight(study, overwrites);
  for_each_point(study, [&](Index number, const Config& config) {
    if (!is_replay) preflight.add(number, config);
  });
  std::map<Index, std::string> passed = preflight.points_to_pass();
  if (overwrites && study.is_whole() && !is_replay) clear_other_scans(study);
  make_folder(study.folder());
  return passed;
}

// They are part of the folder, so the table shows them as they are.
void add_passed_points(const std::vector<Config>& configs, std::vector<ScanPoint>& points) {
  for (const Config& config : configs) {
    if (point_in(config.output))
      points.push_back(point_of(read_results(config.output, no_arrays), config.output.string()));
  }
}

// With `is_replay`, each point measures the fields that the same point of an earlier run saved.
ExitStatus run_study(const Arguments& arguments, bool is_replay) {
  const Communicator& world = arguments.world;
  Deadline deadline;
  std::unique_ptr<Study> study;
  std::unique_ptr<Study> earlier;
  std::vector<Index> numbers;
  std::filesystem::path output;
  world.together([&] {
    study = std::make_unique<Study>(arguments.config, arguments.overrides, arguments.output,
                                    arguments.point);
    if (is_replay)
      earlier = std::make_unique<Study>(arguments.config, arguments.overrides, arguments.from,
                                        arguments.point);
    numbers = study->chosen();
    output = study->is_scan() ? study->folder() : study->point(0).output;
  });
  const Device device = open_device(arguments.device, world);
  const Job job{world, *device.backend, device.placement, deadline};
  std::map<Index, std::string> passed;
  world.together([&] {
    if (!world.leads()) return;
    if (study->is_scan()) passed = prepare_scan(*study, arguments.overwrite, is_replay);
    if (arguments.print_path) fmt::print("{}\n", output.string());
  });

  std::vector<ScanPoint> points;
  const Index together = is_replay ? 1 : study->replicas();
  for (Index first = numbers.front(); first <= numbers.back(); first += together) {
    std::vector<Config> configs;
    world.together([&] {
      for (Index number = first; number < first + together; ++number)
        configs.push_back(study->point(number));
      if (is_replay) configs.front().run.fields_from = earlier->point(first).output.string();
      if (!world.leads()) return;
      if (arguments.overwrite) make_way(job.backend, job.placement, configs);
      if (!passed.contains(first)) return;
      warn("the scan passes by point {}: {}", first / study->replicas(), passed.at(first));
      add_passed_points(configs, points);
    });
    bool passes = passed.contains(first);
    world.broadcast_value(passes);
    if (passes) continue;
    RunEnd end = run_to_files(job, configs);
    if (!end.began) return stopped(world, "in the search for the ground state's sector");
    if (const RunRecord& record = end.records.front(); !end.finished) {
      return stopped(
          world, fmt::format("after {} of {} sweeps, saved in {}", record.state.sweeps_done,
                             record.planned_sweeps(),
                             (together > 1 ? study->folder() : configs.front().output).string()));
    }
    for (Index k = 0; k < together && world.leads(); ++k)
      points.push_back(point_of(std::move(end.records[k]), configs[k].output.string()));
    // Passing finished points is no progress, so it never stops a job.
    if (end.advanced && first + together <= numbers.back() && job.must_stop())
      return stopped(world, fmt::format("after point {} of the scan", first / study->replicas()));
  }
  warn_of_short_theta(points);
  if (world.leads()) print_results(*study, points);
  return kFinished;
}

}  // namespace

ExitStatus run_command(const Arguments& arguments) { return run_study(arguments, false); }
ExitStatus measure_command(const Arguments& arguments) { return run_study(arguments, true); }

}  // namespace dqmc
