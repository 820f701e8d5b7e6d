#include <fcntl.h>
#include <fmt/format.h>
#include <unistd.h>

#include <CLI/CLI.hpp>
#include <cerrno>
#include <cmath>
#include <cstdio>
#include <cstring>
#include <filesystem>
#include <map>

#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "core/base/version.hpp"
#include "core/config/keys.hpp"
#include "core/config/paths.hpp"
#include "core/config/words.hpp"
#include "gpu/gpu.hpp"

namespace dqmc {
namespace {

using Command = ExitStatus (*)(const Arguments&);

CLI::Validator one_of(const std::vector<std::string>& words) {
  return CLI::IsMember(words, CLI::ignore_case);
}

// The commands of the Python package, which parses their arguments.
const std::map<std::string, std::string>& python_commands() {
  static const std::map<std::string, std::string> kCommands{
      {"plot", "Plot an observable"},
      {"report", "Write one HTML page about a run or a scan"},
      {"spectrum", "Continue a function of tau to real frequencies"},
      {"matsubara", "Transform a function of tau to Matsubara frequencies"},
      {"self-energy", "Give the self-energy at Matsubara frequencies"},
      {"conductivity", "Give the conductivities of charge and heat, and the resistivity"},
      {"hall", "Give the Hall conductivity, and estimates of the Hall coefficient"},
      {"snapshots", "Draw some of a run's snapshots, or print all"},
      {"fields", "List a run's saved fields, and draw one with its G"},
      {"gap", "Fit a gap to the decay in tau"},
      {"extrapolate", "Extrapolate a scan in 1/L or in dtau^2"},
      {"crossing", "Find where a scan's curves cross, and extrapolate in 1/L"},
      {"collapse", "Fit a critical point and its exponents to a scan"}};
  return kCommands;
}

[[noreturn]] void hand_over_to_python(char** argv) {
  const std::filesystem::path script =
      std::filesystem::read_symlink("/proc/self/exe").replace_filename("dqmc-python");
  execv(script.c_str(), argv);
  throw RunError(fmt::format("this command needs {} and the Python that it names: {}",
                             script.string(), std::strerror(errno)));
}

// CLI11 would read 010 as octal.
std::string to_decimal(std::string& word) {
  const std::optional<double> number = parse_number(word);
  if (!number || *number != std::floor(*number)) return "expected a whole number, found " + word;
  word = fmt::format("{:.0f}", *number);
  return {};
}

ExitStatus schema_command(const Arguments& /*arguments*/) {
  fmt::print("{}\n", config_schema());
  return kFinished;
}

std::map<const CLI::App*, Command> declare_commands(CLI::App& app, Arguments& arguments) {
  std::map<const CLI::App*, Command> commands;
  const CLI::Validator decimal(to_decimal, "");
  const auto with_device = [&](const char* name, const char* help, Command command) {
    CLI::App* sub = app.add_subcommand(name, help);
    sub->add_option("--device", arguments.device, "auto takes a GPU if one works")
        ->transform(one_of({"auto", "cpu", "gpu"}));
    commands[sub] = command;
    return sub;
  };
  const auto with_config = [&](const char* name, const char* help, Command command, bool required) {
    CLI::App* sub = with_device(name, help, command);
    sub->add_option("CONFIG", arguments.config, "YAML file")->required(required);
    sub->add_option("--set", arguments.overrides, "Override a key: section.key=VALUE (repeatable)")
        ->allow_extra_args(false);
    return sub;
  };

  CLI::App* run =
      with_config("run", "Run a simulation or a scan, or resume or extend it", run_command, true);
  CLI::App* check = with_config(
      "check", "Validate a config, and estimate memory, file size and time", check_command, true);
  check->add_flag("--no-timing", arguments.no_timing, "Leave out the trial sweeps and the time");
  CLI::App* measure =
      with_config("measure", "Measure anew on the fields that a run saved", measure_command, true);
  measure->add_option("--from", arguments.from,
                      "That run's file or folder; by default the one that CONFIG names");
  for (CLI::App* sub :
       {run, check, measure,
        with_config("progress", "Print how many sweeps are saved", progress_command, true)}) {
    sub->add_option("-o,--output", arguments.output,
                    "Results file, or a scan's folder; by default named after CONFIG");
    sub->add_option("--point", arguments.point, "Only this point of the scan, from 0")
        ->transform(decimal);
    sub->add_flag("--overwrite", arguments.overwrite,
                  "Set aside an output that holds another run, and start anew");
  }
  run->add_flag("--print-path", arguments.print_path,
                "Print the path of the results file or folder first");
  measure->get_option("--output")->required()->description("Results file, or a scan's folder");

  CLI::App* analyze = app.add_subcommand("analyze", "Print means and errors, merging the files");
  analyze->add_option("FILE", arguments.results, "Results files, or a scan's folder")->required();
  analyze->add_option("--format", arguments.style.format)
      ->transform(one_of({"table", "json", "csv", "jackknife"}));
  analyze->add_option("--only", arguments.style.only, "Observables to print, apart by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  analyze->add_option("--skip", arguments.skip,
                      "Sweeps to leave out after warm-up, or a share such as 25%");
  CLI::Option* steps =
      analyze->add_flag("--steps", arguments.shows_steps,
                        "Print the values at each dtau and theta of a run that takes their limit");
  analyze->add_option("--step", arguments.step, "Analyze only this one of those steps, from 0")
      ->transform(decimal)
      ->excludes(steps);
  analyze->add_flag("--extrapolate", arguments.extrapolate,
                    "Fit runs that differ in dtau, and print dtau = 0");
  analyze->add_flag("--extrapolate-theta", arguments.extrapolate_theta,
                    "Fit ground states that differ in theta, and print their limit");
  analyze
      ->add_option("--average", arguments.averaged, "Scanned keys to average over, apart by commas")
      ->delimiter(',')
      ->allow_extra_args(false);
  analyze->add_option("--export-green", arguments.green_export,
                      "HDF5 file for G(k,tau) and its covariance");
  commands[analyze] = analyze_command;
  commands[app.add_subcommand("schema", "Print a JSON Schema of the config, for editors")] =
      schema_command;

  CLI::App* example = app.add_subcommand("example", "Write an example config, or list them");
  example->add_option("NAME", arguments.config, "Such as first_run");
  example->add_option("-o,--output", arguments.output, "YAML file to write; by default NAME.yaml");
  commands[example] = example_command;

  with_device("repair", "Restore damaged results files from their parity", repair_command)
      ->add_option("FILE", arguments.results, "Results files, or a scan's folder")
      ->required();

  for (CLI::App* sub :
       {with_config("solve", "Solve M†M x = b for one field", solve_command, true),
        with_config("green", "Green's function of one field", green_command, true)}) {
    sub->add_option("--field", arguments.field, "HDF5 file with /zep, and /b for solve")
        ->required();
    sub->add_option("-o,--output", arguments.output, "HDF5 file to write")->required();
  }

  CLI::App* bench =
      with_config("bench", "Time the hot paths beside their baselines", bench_command, false);
  bench->add_option("--format", arguments.style.format)->transform(one_of({"table", "json"}));
  bench->add_option("--field", arguments.field, "HDF5 file with the /zep and /b to time CR on");
  bench->add_option("--only", arguments.parts, "Parts to time, apart by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(one_of({"cr", "trajectory", "svd", "inverse", "run", "scan", "halo",
                          "elimination", "checkpoint"}));
  bench->add_option("--warmup", arguments.warmup, "Sweeps before the whole run is timed")
      ->transform(decimal)
      ->check(CLI::Range(0, 1000000));
  bench->add_option("--sweeps", arguments.sweeps, "Timed sweeps")
      ->transform(decimal)
      ->check(CLI::Range(1, 1000000));
  return commands;
}

std::string version_text() {
  const auto or_none = [](const std::string& text) { return text.empty() ? "not built" : text; };
  return fmt::format("dqmc {}, commit {}\ncpu: OpenMP, BLAS and LAPACK\ngpu: {}\nmpi: {}",
                     kProgramVersion, kCommit, or_none(cuda_description()),
                     or_none(mpi_description()));
}

void expand_paths(Arguments& arguments) {
  for (std::string* path : {&arguments.config, &arguments.output, &arguments.from, &arguments.field,
                            &arguments.green_export})
    *path = with_home(*path);
  for (std::string& path : arguments.results) path = with_home(path);
}

// Only the commands that share out their work start MPI. The others ignore any launcher, since each
// task of one srun may have been given a command of its own.
ExitStatus dispatch(int argc, char** argv, Communicator& world) {
  if (argc > 1 && python_commands().contains(argv[1])) hand_over_to_python(argv);
  CLI::App app("Determinant quantum Monte Carlo on CPUs and GPUs", "dqmc");
  app.set_version_flag("--version", version_text);
  app.require_subcommand(1);
  Arguments arguments;
  const auto commands = declare_commands(app, arguments);
  for (const auto& [name, help] : python_commands()) app.add_subcommand(name, help);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFinished : kBadInput;
  }
  const auto chosen = commands.find(app.get_subcommands().front());
  if (chosen == commands.end()) throw InputError("the command must be the first word");
  const Command command = chosen->second;
  if (command == run_command || command == measure_command || command == solve_command ||
      command == bench_command) {
    arguments.world = world = Communicator(start_mpi());
  }
  expand_paths(arguments);
  const ExitStatus status = command(arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw RunError("standard output cannot be written");
  return status;
}

// The other ranks may be waiting for this one, so they are ended too.
ExitStatus fail(const Communicator& world, const char* message, ExitStatus status) {
  std::fprintf(stderr, "dqmc: error%s: %s\n",
               world.leads() ? "" : fmt::format(" on rank {}", world.rank()).c_str(), message);
  abort_mpi(status);
  return status;
}

ExitStatus guarded(int argc, char** argv) {
  Communicator world;
  try {
    return dispatch(argc, argv, world);
  } catch (const InputErrorOfAll& error) {
    if (world.leads()) std::fprintf(stderr, "dqmc: error: %s\n", error.what());
    return kBadInput;
  } catch (const InputError& error) {
    return fail(world, error.what(), kBadInput);
  } catch (const std::bad_alloc&) {
    return fail(world, "out of memory", kFailed);
  } catch (const std::exception& error) {
    return fail(world, error.what(), kFailed);
  }
}

}  // namespace
}  // namespace dqmc

int main(int argc, char** argv) {
  // A standard stream that is closed would lend its number to the next file, and write into that.
  int spare = 0;
  while (spare >= 0 && spare <= STDERR_FILENO) spare = open("/dev/null", O_RDWR);
  close(spare);
  const int status = dqmc::guarded(argc, argv);
  dqmc::finish_mpi();
  return status;
}
