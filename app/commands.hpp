// One function for each command; each returns the exit status.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <vector>

#include "core/io/report.hpp"
#include "core/parallel/ranks.hpp"

namespace dqmc {

enum ExitStatus : unsigned char { kFinished = 0, kFailed = 1, kBadInput = 2, kStoppedEarly = 75 };

struct Arguments {
  Communicator world;
  std::string config;
  std::vector<std::string> overrides;
  std::string device = "auto";
  std::string output;
  std::string from;
  std::optional<Index> point;
  bool overwrite = false;
  bool print_path = false;
  bool no_timing = false;
  std::string field;
  std::vector<std::string> results;
  ReportStyle style;
  std::string skip = "0";
  bool shows_steps = false;
  std::optional<Index> step;
  bool extrapolate = false;
  bool extrapolate_theta = false;
  std::vector<std::string> averaged;
  std::string green_export;
  std::vector<std::string> parts;  // empty for all that the model has
  int warmup = 20;
  int sweeps = 5;
};

struct Device {
  std::unique_ptr<Backend> backend;
  Placement placement;
};
// Each rank takes the kind of device asked for, and the leader says which on standard error.
Device open_device(const std::string& choice, const Communicator& world = {});

// These four are collective. The others are each process's own.
ExitStatus run_command(const Arguments& arguments);
ExitStatus measure_command(const Arguments& arguments);
ExitStatus solve_command(const Arguments& arguments);
ExitStatus bench_command(const Arguments& arguments);

ExitStatus analyze_command(const Arguments& arguments);
ExitStatus check_command(const Arguments& arguments);
ExitStatus progress_command(const Arguments& arguments);
ExitStatus repair_command(const Arguments& arguments);
ExitStatus green_command(const Arguments& arguments);
ExitStatus example_command(const Arguments& arguments);

// The text of each file in configs/ and data/tables/, by its name.
std::map<std::string, std::string> example_files();

}  // namespace dqmc
