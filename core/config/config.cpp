#include "core/config/config.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "core/config/lattice_section.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kLargestConfig = 512U << 10U;
constexpr int kMostSlices = 100000;
// Warm-up and measured sweeps together must fit the random numbers' 32-bit counter.
constexpr int kMostSweeps = 2000000000;

void read_model(const Value& section, ModelConfig& model) {
  if (const Value* type = section.find("type")) type->choice({"u1_gauge"});
  section.allow_keys({"type", "t", "flavors", "J", "K", "compact", "mu", "t2", "kinetic"});
  section.at("type").choice({"u1_gauge"});
  for (const char* key : {"mu", "t2"}) {
    const Value* value = section.find(key);
    if (value != nullptr && value->number(-1e300, 1e300) != 0)
      value->fail("must be 0 for u1_gauge");
  }
  if (const Value* value = section.find("kinetic")) value->choice({"checkerboard"});
  if (const Value* value = section.find("t")) model.t = value->number(-1e3, 1e3);
  if (const Value* value = section.find("compact")) model.compact = value->boolean();
  if (const Value* value = section.find("flavors")) {
    model.flavors = value->integer(2, 1000);
    if (model.flavors % 2 != 0) value->fail("must be even, or the weight is not positive");
  }
  model.j = section.at("J").number(1e-9, 1e6);
  model.k = section.at("K").number(-1e6, 1e6);
}

TimeConfig read_time(const Value& section, const Config& config) {
  section.allow_keys({"beta", "dtau", "ltrot"});
  const Value* beta = section.find("beta");
  const Value* dtau = section.find("dtau");
  const Value* ltrot = section.find("ltrot");
  const double length = beta != nullptr ? beta->number(1e-6, 1e6) : 0;
  TimeConfig time{dtau != nullptr ? dtau->number(1e-9, 1e3) : 0,
                  ltrot != nullptr ? ltrot->integer(2, kMostSlices) : 0};
  if (beta == nullptr ? dtau == nullptr || ltrot == nullptr : dtau == nullptr && ltrot == nullptr) {
    section.fail("needs two of beta, dtau and ltrot");
  }
  if (dtau == nullptr) {
    time.dtau = length / time.ltrot;
  } else if (beta != nullptr) {
    const double slices = length / time.dtau;
    const double whole = std::round(slices);
    if (std::abs(slices - whole) > 1e-9 * slices) {
      beta->fail(fmt::format("{} is not a multiple of dtau = {}: it would be {:.10g} slices",
                             length, time.dtau, slices));
    }
    if (whole < 2 || whole > kMostSlices) {
      beta->fail(fmt::format("makes ltrot {}; it must be from 2 to {}", whole, kMostSlices));
    }
    if (ltrot != nullptr && whole != time.ltrot) {
      ltrot->fail(fmt::format("is {}, but beta / dtau is {}", time.ltrot, whole));
    }
    time.ltrot = static_cast<int>(whole);
  }
  // No stabilization helps once a single slice loses its small scales to rounding.
  constexpr double kLargestGrowth = 8;
  if (config.lattice.nfam() * std::abs(config.model.t) * time.dtau > kLargestGrowth) {
    section.fail(fmt::format("dtau = {} is too large: nfam·|t|·dtau must be at most {}", time.dtau,
                             kLargestGrowth));
  }
  return time;
}

void read_sampler(const Value& section, SamplerConfig& sampler) {
  section.allow_keys({"type", "global_moves", "trajectory_length", "steps"});
  if (const Value* value = section.find("type")) value->choice({"hmc"});
  if (const Value* value = section.find("global_moves")) {
    sampler.global_moves = value->integer_or_auto(0, 100000);
  }
  if (const Value* value = section.find("steps")) sampler.steps = value->integer_or_auto(1, 100000);
  if (const Value* value = section.find("trajectory_length");
      value != nullptr && !value->is("auto")) {
    sampler.trajectory_length = value->number(1e-6, 1e3);
  }
}

void read_solver(const Value& section, SolverConfig& solver) {
  section.allow_keys({"tolerance", "force_tolerance", "max_iterations", "preconditioner"});
  if (const Value* value = section.find("tolerance")) solver.tolerance = value->number(1e-16, 1e-2);
  solver.force_tolerance = std::max(solver.force_tolerance, solver.tolerance);
  if (const Value* value = section.find("force_tolerance")) {
    solver.force_tolerance = value->number(1e-16, 1e-2);
  }
  if (const Value* value = section.find("max_iterations")) {
    solver.max_iterations = value->integer(1, 1000000000);
  }
  if (const Value* value = section.find("preconditioner")) value->choice({"auto", "none"});
}

void read_stabilization(const Value& section, Config& config) {
  section.allow_keys({"method", "interval"});
  if (const Value* value = section.find("method")) value->choice({"auto", "jacobi_svd"});
  if (const Value* value = section.find("interval")) {
    config.stabilization_interval = value->integer_or_auto(1, kMostSlices);
  }
}

// Dimers and bonds need a direction, and flux needs plaquettes.
std::vector<std::string_view> available_groups(const Lattice& lattice) {
  std::vector<std::string_view> groups{"green", "spin", "density", "pair"};
  if (lattice.translations && lattice.translations->grid.lx > 1) {
    groups.insert(groups.end(), {"dimer", "bond"});
  }
  if (lattice.plaquettes() > 0) groups.emplace_back("flux");
  return groups;
}

void read_measure(const Value& section, const Lattice& lattice, MeasureConfig& measure) {
  section.allow_keys({"time_displaced", "groups", "every", "estimator"});
  if (const Value* value = section.find("time_displaced"))
    measure.time_displaced = value->boolean();
  if (const Value* value = section.find("every")) measure.every = value->integer(1, 1000000);
  if (const Value* value = section.find("estimator")) value->choice({"auto", "exact"});
  if (const Value* value = section.find("groups")) {
    measure.groups.clear();
    for (const Value& group : value->is_list() ? value->items() : std::vector{*value}) {
      measure.groups.insert(group.choice(available_groups(lattice)));
    }
  }
}

void read_run(const Value& section, RunConfig& run) {
  section.allow_keys(
      {"walkers", "warmup", "sweeps", "seed", "checkpoint_every", "walltime", "start_from"});
  if (const Value* value = section.find("walkers")) run.walkers = value->integer_or_auto(1, 65535);
  if (const Value* value = section.find("warmup")) run.warmup = value->integer(0, kMostSweeps);
  if (const Value* value = section.find("sweeps")) run.sweeps = value->integer(0, kMostSweeps);
  if (const Value* value = section.find("seed")) {
    run.seed = value->wide_integer(0, std::numeric_limits<std::int64_t>::max());
  }
  if (const Value* value = section.find("checkpoint_every")) {
    run.checkpoint_seconds = value->duration_seconds();
  }
  if (const Value* value = section.find("walltime"))
    run.walltime_seconds = value->duration_seconds();
  if (const Value* value = section.find("start_from")) run.start_from = value->text();
}

Config read_config(const std::string& text, const std::filesystem::path& file,
                   const std::vector<std::string>& overrides) {
  Value root = Value::parse(text, file.string());
  for (const std::string& assignment : overrides) root.override_with(assignment);
  root.allow_keys({"lattice", "model", "time", "sampler", "solver", "stabilization", "measure",
                   "run", "output"});
  Config config;
  config.source = file.string();
  config.folder = file.parent_path();
  read_model(root.at("model"), config.model);
  read_lattice(root.at("lattice"), config);
  config.time = read_time(root.at("time"), config);
  for (const auto group : available_groups(config.lattice)) config.measure.groups.emplace(group);
  if (const Value* section = root.find("sampler")) read_sampler(*section, config.sampler);
  if (const Value* section = root.find("solver")) read_solver(*section, config.solver);
  if (const Value* section = root.find("stabilization")) read_stabilization(*section, config);
  if (const Value* section = root.find("measure"))
    read_measure(*section, config.lattice, config.measure);
  if (const Value* section = root.find("run")) read_run(*section, config.run);
  const Value* output = root.find("output");
  config.output = output != nullptr ? std::filesystem::path(output->text())
                                    : file.filename().replace_extension(".h5");
  return config;
}

}  // namespace

Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
  return read_config(read_text(file, kLargestConfig), file, overrides);
}

Config parse_config(const std::string& text, const std::string& source,
                    const std::vector<std::string>& overrides) {
  return read_config(text, source, overrides);
}

}  // namespace dqmc
