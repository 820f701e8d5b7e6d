#include <CLI/CLI.hpp>
#include <cstdio>
#include <map>

#include "app/commands.hpp"
#include "core/base/error.hpp"
#include "core/base/version.hpp"

namespace dqmc {
namespace {

using Command = ExitStatus (*)(const Arguments&);

CLI::Validator one_of(const std::vector<std::string>& words) {
  return CLI::IsMember(words, CLI::ignore_case);
}

std::map<const CLI::App*, Command> declare_commands(CLI::App& app, Arguments& arguments) {
  std::map<const CLI::App*, Command> commands;
  const auto with_config = [&](const char* name, const char* help, Command command, bool required) {
    CLI::App* sub = app.add_subcommand(name, help);
    sub->add_option("CONFIG", arguments.config, "YAML file")->required(required);
    sub->add_option("--set", arguments.overrides, "Override a key: section.key=VALUE (repeatable)")
        ->allow_extra_args(false);
    sub->add_option("--device", arguments.device, "auto takes a GPU if one works")
        ->transform(one_of({"auto", "cpu", "gpu"}));
    commands[sub] = command;
    return sub;
  };

  with_config("run", "Run a simulation, or resume or extend it", run_command, true)
      ->add_option("-o,--output", arguments.output,
                   "Results file; by default CONFIG's name with .h5");

  CLI::App* analyze = app.add_subcommand("analyze", "Print means and errors, merging the files");
  analyze->add_option("FILE", arguments.results, "Results files")->required();
  analyze->add_option("--format", arguments.format)->transform(one_of({"table", "json", "csv"}));
  commands[analyze] = analyze_command;

  for (CLI::App* sub :
       {with_config("solve", "Solve M†M x = b for one field", solve_command, true),
        with_config("green", "Green's function of one field", green_command, true)}) {
    sub->add_option("--field", arguments.field, "HDF5 file with /zep, and /b for solve")
        ->required();
    sub->add_option("-o,--output", arguments.output, "HDF5 file to write")->required();
  }

  CLI::App* bench =
      with_config("bench", "Time the hot paths beside their baselines", bench_command, false);
  bench->add_option("--format", arguments.format)->transform(one_of({"table", "json"}));
  bench->add_option("--field", arguments.field, "HDF5 file with the /zep and /b to time CR on");
  bench->add_option("--only", arguments.parts, "Parts to time, apart by commas")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->transform(one_of({"cr", "svd", "inverse", "run"}));
  bench->add_option("--warmup", arguments.warmup, "Sweeps before the whole run is timed")
      ->check(CLI::Range(0, 1000000));
  bench->add_option("--sweeps", arguments.sweeps, "Timed sweeps")->check(CLI::Range(1, 1000000));
  return commands;
}

ExitStatus dispatch(int argc, char** argv) {
  CLI::App app("Determinant quantum Monte Carlo on CPUs and GPUs", "dqmc");
  app.set_version_flag("--version", std::string("dqmc ") + kProgramVersion);
  app.require_subcommand(1);
  Arguments arguments;
  const auto commands = declare_commands(app, arguments);
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& error) {
    return app.exit(error) == 0 ? kFinished : kBadInput;
  }
  const ExitStatus status = commands.at(app.get_subcommands().front())(arguments);
  if (std::fflush(stdout) != 0 || std::ferror(stdout) != 0)
    throw RunError("standard output cannot be written");
  return status;
}

ExitStatus report(const char* message, ExitStatus status) {
  std::fprintf(stderr, "dqmc: error: %s\n", message);
  return status;
}

}  // namespace
}  // namespace dqmc

int main(int argc, char** argv) {
  try {
    return dqmc::dispatch(argc, argv);
  } catch (const dqmc::InputError& error) {
    return dqmc::report(error.what(), dqmc::kBadInput);
  } catch (const std::bad_alloc&) {
    return dqmc::report("out of memory", dqmc::kFailed);
  } catch (const std::exception& error) {
    return dqmc::report(error.what(), dqmc::kFailed);
  }
}
