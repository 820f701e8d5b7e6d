#include "core/config/config.hpp"

#include <fmt/core.h>

#include <cmath>
#include <limits>

#include "core/config/lattice_section.hpp"
#include "core/config/model_section.hpp"

namespace dqmc {
namespace {

constexpr std::size_t kLargestConfig = 512U << 10U;
constexpr int kMostSlices = 100000;
// Warm-up and measured sweeps together must fit the random numbers' 32-bit counter.
constexpr int kMostSweeps = 2000000000;

TimeConfig read_time(const Value& section) {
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
  return time;
}

// No stabilization helps once a single slice loses its small scales to rounding.
void check_growth(const Value& time, const Config& config) {
  constexpr double kLargestGrowth = 8;
  if (config.growth() <= kLargestGrowth) return;
  time.fail(fmt::format(
      "dtau = {} is too large for this model: one slice may stretch a vector by e^{:.3g}, and the "
      "limit is e^{}",
      config.time.dtau, config.growth(), kLargestGrowth));
}

void read_sampler(const Value& section, Config& config) {
  SamplerConfig& sampler = config.sampler;
  section.allow_keys({"type", "global_moves", "trajectory_length", "steps"});
  if (const Value* value = section.find("type"))
    value->choice({config.is_gauge() ? "hmc" : "local"});
  if (const Value* value = section.find("global_moves")) {
    sampler.global_moves = value->integer_or_auto(0, 100000);
  }
  for (const char* key : {"steps", "trajectory_length"}) {
    const Value* value = section.find(key);
    if (value != nullptr && !config.is_gauge()) value->fail("only the hmc sampler has it");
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

void read_stabilization(const Value& section, StabilizationConfig& stabilization) {
  section.allow_keys({"method", "interval"});
  if (const Value* value = section.find("method")) {
    const std::string method = value->choice({"auto", "jacobi_svd", "qr"});
    if (method != "auto")
      stabilization.method = method == "qr" ? Stabilization::kQr : Stabilization::kJacobiSvd;
  }
  if (const Value* value = section.find("interval")) {
    stabilization.interval = value->integer_or_auto(1, kMostSlices);
  }
}

constexpr std::array<std::string_view, 8> kGroups{"green",   "spin",  "density", "pair",
                                                  "current", "dimer", "bond",    "flux"};

// What a group of observables needs and the config lacks; null if nothing.
const char* missing_for(std::string_view group, const Config& config) {
  const Lattice& lattice = config.lattice;
  if (group == "current") {
    if (config.is_gauge()) return "model.type: hubbard";
    if (lattice.hoppings_along_x().empty()) return "a generated lattice with bonds along x";
    return config.measure.time_displaced ? nullptr : "measure.time_displaced: true";
  }
  if (group != "dimer" && group != "bond" && group != "flux") return nullptr;
  if (!config.is_gauge()) return "model.type: u1_gauge";
  if (group == "flux") return lattice.plaquettes() > 0 ? nullptr : "a lattice with plaquettes";
  return lattice.grid().lx > 1 ? nullptr : "a generated lattice with bonds along x";
}

void read_measure(const Value* section, Config& config) {
  MeasureConfig& measure = config.measure;
  measure.time_displaced = config.is_gauge();
  const auto find = [&](const char* key) {
    return section != nullptr ? section->find(key) : nullptr;
  };
  if (section != nullptr) section->allow_keys({"time_displaced", "groups", "every", "estimator"});
  if (const Value* value = find("time_displaced")) measure.time_displaced = value->boolean();
  if (const Value* value = find("every")) measure.every = value->integer(1, 1000000);
  if (const Value* value = find("estimator")) value->choice({"auto", "exact"});
  const Value* groups = find("groups");
  if (groups == nullptr) {
    for (const auto group : kGroups) {
      if (missing_for(group, config) == nullptr) measure.groups.emplace(group);
    }
    return;
  }
  for (const Value& item : groups->is_list() ? groups->items() : std::vector{*groups}) {
    const std::string group = item.choice({kGroups.begin(), kGroups.end()});
    if (const char* missing = missing_for(group, config)) {
      item.fail(fmt::format("the {} observables need {}", group, missing));
    }
    measure.groups.insert(group);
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
  config.model = read_model(root.at("model"));
  read_lattice(root.at("lattice"), root.at("model"), config);
  config.time = read_time(root.at("time"));
  check_growth(root.at("time"), config);
  if (const Value* section = root.find("sampler")) read_sampler(*section, config);
  if (const Value* section = root.find("solver")) read_solver(*section, config.solver);
  if (const Value* section = root.find("stabilization"))
    read_stabilization(*section, config.stabilization);
  read_measure(root.find("measure"), config);
  if (const Value* section = root.find("run")) read_run(*section, config.run);
  const Value* output = root.find("output");
  config.output = output != nullptr ? std::filesystem::path(output->text())
                                    : file.filename().replace_extension(".h5");
  return config;
}

}  // namespace

double Config::hirsch_lambda(int site) const {
  return std::acosh(std::exp(time.dtau * std::abs(lattice.interaction[site]) / 2));
}

double Config::growth() const {
  double on_site = 0;
  for (int i = 0; i < std::ssize(lattice.energy); ++i) {
    on_site =
        std::max(on_site, hirsch_lambda(i) + time.dtau * std::abs(model.mu - lattice.energy[i]));
  }
  return time.dtau * lattice.hopping_bound() + on_site;
}

Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
  return read_config(read_text(file, kLargestConfig), file, overrides);
}

Config parse_config(const std::string& text, const std::string& source,
                    const std::vector<std::string>& overrides) {
  return read_config(text, source, overrides);
}

}  // namespace dqmc
