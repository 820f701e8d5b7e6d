// One function for each command; each returns the exit status.
#pragma once

#include <memory>
#include <string>
#include <vector>

#include "core/backend/backend.hpp"

namespace dqmc {

enum ExitStatus : unsigned char { kFinished = 0, kFailed = 1, kBadInput = 2, kStoppedEarly = 75 };

struct Arguments {
  std::string config;
  std::vector<std::string> overrides;
  std::string device = "auto";
  std::string output;
  std::string field;
  std::vector<std::string> results;
  std::string format = "table";
  std::vector<std::string> parts;  // empty for all that the model has
  int warmup = 20;
  int sweeps = 5;
};

// Takes the device asked for, and says which on standard error.
std::unique_ptr<Backend> open_device(const std::string& choice);

ExitStatus run_command(const Arguments& arguments);
ExitStatus analyze_command(const Arguments& arguments);
ExitStatus solve_command(const Arguments& arguments);
ExitStatus green_command(const Arguments& arguments);
ExitStatus bench_command(const Arguments& arguments);

}  // namespace dqmc
