// A validated config. An empty optional is `auto`.
#pragma once

#include <cstdint>
#include <filesystem>
#include <optional>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "core/lattice/lattice.hpp"

namespace dqmc {

// The lattice as the config gave it, before the model's parameters multiply its hoppings.
struct GivenLattice {
  std::string type;  // empty for a bond table
  UnitCell cell;
  std::vector<Complex> amplitudes;  // of a table's bonds; empty for all 1
};

enum class Model : std::uint8_t { kGauge, kHubbard };

struct ModelConfig {
  Model type = Model::kGauge;
  double t = 1;
  int flavors = 2;

  double j = 1;
  double k = 0;
  bool compact = true;

  double t2 = 0;
  double t_perp = 1;
  double u = 0;
  double mu = 0;
  bool exact_kinetic = false;
};

struct TimeConfig {
  double dtau = 0;
  int ltrot = 0;

  [[nodiscard]] double beta() const { return dtau * ltrot; }
};

struct SamplerConfig {
  double trajectory_length = kPi / 2;
  std::optional<int> steps;
  std::optional<int> global_moves;
};

struct SolverConfig {
  double tolerance = 1e-10;
  double force_tolerance = 1e-6;
  int max_iterations = 10000;
};

enum class Stabilization : std::uint8_t { kJacobiSvd, kQr };

struct StabilizationConfig {
  std::optional<Stabilization> method;
  std::optional<int> interval;
};

struct MeasureConfig {
  bool time_displaced = true;
  std::set<std::string> groups;
  int every = 1;
};

struct RunConfig {
  std::optional<int> walkers;
  Index warmup = 200;
  Index sweeps = 1000;
  std::int64_t seed = 1;
  double checkpoint_seconds = 600;
  std::optional<double> walltime_seconds;  // empty for no limit
  std::string start_from;                  // as typed
};

struct Config {
  std::string source;            // the file, for messages
  std::filesystem::path folder;  // what its paths are relative to
  GivenLattice given;
  Lattice lattice;
  ModelConfig model;
  TimeConfig time;
  SamplerConfig sampler;
  SolverConfig solver;
  StabilizationConfig stabilization;
  MeasureConfig measure;
  RunConfig run;
  std::filesystem::path output;

  [[nodiscard]] bool is_gauge() const { return model.type == Model::kGauge; }
  // cosh λ = e^{dτ |U|/2}
  [[nodiscard]] double hirsch_lambda(int site) const;
  // One slice stretches or shrinks no vector by more than e^growth.
  [[nodiscard]] double growth() const;
};

// `overrides` are section.key=VALUE.
Config load_config(const std::filesystem::path& file,
                   const std::vector<std::string>& overrides = {});
Config parse_config(const std::string& text, const std::string& source,
                    const std::vector<std::string>& overrides = {});

// Every setting but `output`, as section.key and a value in YAML. Equal configs give equal lists.
using Settings = std::vector<std::pair<std::string, std::string>>;
Settings settings_of(const Config& config);
// Those of the lattice, the model and the time alone.
Settings physics_of(const Config& config);
// Text that parse_config() reads back, with any bond table inline.
std::string to_yaml(const Settings& settings);

// Each key whose value in `wanted` is not that in any of `allowed`, as "key (old, now new)".
std::vector<std::string> differences(const Settings& wanted, const std::vector<Settings>& allowed,
                                     const std::set<std::string>& ignored_keys = {});

}  // namespace dqmc
