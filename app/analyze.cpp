#include <fmt/core.h>

#include "app/commands.hpp"
#include "core/io/report.hpp"
#include "core/io/results_file.hpp"

namespace dqmc {

ExitStatus analyze_command(const Arguments& arguments) {
  std::vector<RunRecord> runs;
  runs.reserve(arguments.results.size());
  for (const std::string& file : arguments.results)
    runs.push_back(read_results(file, WithField::kNo));
  const Analysis analysis = analyze(runs, arguments.results);
  if (arguments.format == "json") {
    fmt::print("{}", format_json(analysis));
  } else {
    fmt::print("{}", arguments.format == "csv" ? format_csv(analysis) : format_table(analysis));
  }
  print_warnings(analysis);
  return kFinished;
}

}  // namespace dqmc
