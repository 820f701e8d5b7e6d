// A config back as text, and the comparison of two.
#include <fmt/format.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>

#include "core/config/config.hpp"

namespace dqmc {
namespace {

template <class Range>
std::string list(const Range& items) {
  return fmt::format("[{}]", fmt::join(items, ", "));
}

template <class Number>
std::string text(Number value) {
  return fmt::format("{}", value);
}

std::string text(const std::optional<int>& value) { return value ? text(*value) : "auto"; }

std::string quoted(const std::string& value) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << value;
  return emitter.c_str();
}

Settings lattice_settings(const Config& config) {
  if (config.square) {
    const auto boundary = [&](int axis) {
      return config.square->periodic.at(axis) ? "periodic" : "open";
    };
    return {{"lattice.type", "square"},
            {"lattice.size", list(config.square->size)},
            {"lattice.boundary", list(std::array{boundary(0), boundary(1)})}};
  }
  const Lattice& lattice = config.lattice;
  std::vector<int> sites;
  for (const Bond bond : lattice.l_bonds) sites.insert(sites.end(), {bond.i + 1, bond.j + 1});
  std::vector<std::string> loops;
  for (int p = 0; p < lattice.plaquettes(); ++p) {
    std::vector<int> loop;
    for (int k = lattice.plaquette_begin[p]; k < lattice.plaquette_begin[p + 1]; ++k) {
      loop.push_back(lattice.site_before(lattice.plaquette_steps[k]) + 1);
    }
    loops.push_back(list(loop));
  }
  return {{"lattice.ndim", text(lattice.ndim)},
          {"lattice.nfam", text(lattice.nfam())},
          {"lattice.lfam", list(lattice.family_lengths())},
          {"lattice.l_bonds", list(sites)},
          {"lattice.plaquettes", list(loops)}};
}

std::string value_in(const Settings& settings, const std::string& key) {
  const auto found = std::ranges::find(settings, key, &Settings::value_type::first);
  return found == settings.end() ? "not set" : found->second;
}

}  // namespace

Settings physics_of(const Config& config) {
  Settings settings = lattice_settings(config);
  settings.insert(settings.end(), {{"model.type", "u1_gauge"},
                                   {"model.t", text(config.model.t)},
                                   {"model.flavors", text(config.model.flavors)},
                                   {"model.J", text(config.model.j)},
                                   {"model.K", text(config.model.k)},
                                   {"model.compact", text(config.model.compact)},
                                   {"time.beta", fmt::format("{:.12g}", config.time.beta())},
                                   {"time.dtau", text(config.time.dtau)},
                                   {"time.ltrot", text(config.time.ltrot)}});
  return settings;
}

Settings settings_of(const Config& config) {
  const RunConfig& run = config.run;
  Settings settings = physics_of(config);
  settings.insert(settings.end(),
                  {{"sampler.type", "hmc"},
                   {"sampler.trajectory_length", text(config.sampler.trajectory_length)},
                   {"sampler.steps", text(config.sampler.steps)},
                   {"sampler.global_moves", text(config.sampler.global_moves)},
                   {"solver.tolerance", text(config.solver.tolerance)},
                   {"solver.force_tolerance", text(config.solver.force_tolerance)},
                   {"solver.max_iterations", text(config.solver.max_iterations)},
                   {"solver.preconditioner", "none"},
                   {"stabilization.method", "jacobi_svd"},
                   {"stabilization.interval", text(config.stabilization_interval)},
                   {"measure.time_displaced", text(config.measure.time_displaced)},
                   {"measure.groups", list(config.measure.groups)},
                   {"measure.every", text(config.measure.every)},
                   {"measure.estimator", "exact"},
                   {"run.walkers", text(run.walkers)},
                   {"run.warmup", text(run.warmup)},
                   {"run.sweeps", text(run.sweeps)},
                   {"run.seed", text(run.seed)},
                   {"run.checkpoint_every", text(run.checkpoint_seconds) + "s"}});
  if (run.walltime_seconds)
    settings.emplace_back("run.walltime", text(*run.walltime_seconds) + "s");
  if (!run.start_from.empty()) settings.emplace_back("run.start_from", quoted(run.start_from));
  return settings;
}

std::string to_yaml(const Settings& settings) {
  std::string yaml;
  std::string section;
  for (const auto& [key, value] : settings) {
    const std::size_t dot = key.find('.');
    if (key.substr(0, dot) != section) {
      section = key.substr(0, dot);
      yaml += section + ":\n";
    }
    yaml += fmt::format("  {}: {}\n", key.substr(dot + 1), value);
  }
  return yaml;
}

std::vector<std::string> differences(const Settings& wanted, const std::vector<Settings>& allowed,
                                     const std::set<std::string>& ignored_keys) {
  std::set<std::string> keys;
  for (const Settings* settings : {&wanted, &allowed.front()}) {
    for (const auto& setting : *settings) keys.insert(setting.first);
  }
  std::vector<std::string> result;
  for (const std::string& key : keys) {
    const std::string value = value_in(wanted, key);
    const auto agrees = [&](const Settings& settings) { return value_in(settings, key) == value; };
    if (ignored_keys.contains(key) || std::ranges::any_of(allowed, agrees)) continue;
    result.push_back(
        fmt::format("{} ({:.40}, now {:.40})", key, value_in(allowed.front(), key), value));
  }
  return result;
}

}  // namespace dqmc
