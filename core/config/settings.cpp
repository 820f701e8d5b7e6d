// A config back as text, and the comparison of two.
#include <fmt/ranges.h>
#include <yaml-cpp/yaml.h>

#include <algorithm>
#include <cctype>
#include <span>

#include "core/config/config.hpp"
#include "core/config/words.hpp"
#include "core/config/yaml_text.hpp"

namespace dqmc {

std::string yaml_text::quoted(const std::string& value) {
  YAML::Emitter emitter;
  emitter << YAML::DoubleQuoted << value;
  return emitter.c_str();
}

namespace {

using yaml_text::list;
using yaml_text::text;

std::string text(const std::optional<int>& value) { return value ? text(*value) : "auto"; }

std::string cell_text(const Lattice& lattice, int cell) {
  if (!lattice.crystal) return text(cell);
  const Offset place = lattice.crystal->grid.coordinates(cell);
  return list(std::span(place).first(lattice.crystal->dimensions()));
}

// Those that add nothing are left out, as in the files from before they existed.
Settings term_settings(const Config& config) {
  const ModelOptions& model = config.couplings;
  const auto field = [&](const ModelTerm& own) {
    return fmt::format(
        "{{operator: {}, strength: {}{}}}", own.op.text, own.strength,
        own.cells ? ", cells: " +
                        list(*own.cells, [&](int cell) { return cell_text(config.lattice, cell); })
                  : "");
  };
  const auto square = [](const ModelTerm& own) {
    return fmt::format("{{square: {}, shift: {}, strength: {}}}", own.op.text, own.shift,
                       own.strength);
  };
  const auto phonon = [](const ModelTerm& own) {
    return fmt::format("{{operator: {}, shift: {}, omega: {}, g: {}}}", own.op.text, own.shift,
                       own.omega, own.strength);
  };
  Settings settings;
  if (model.v != 0) settings.emplace_back("model.V", text(model.v));
  if (model.h != 0) settings.emplace_back("model.h", text(model.h));
  if (!model.potential.empty()) settings.emplace_back("model.potential", model.potential_text);
  if (model.disorder)
    settings.insert(settings.end(), {{"model.disorder.W", text(model.disorder->width)},
                                     {"model.disorder.seed", text(model.disorder->seed)}});
  if (!model.fields.empty()) settings.emplace_back("model.fields", list(model.fields, field));
  if (!model.interactions.empty())
    settings.emplace_back("model.interactions", list(model.interactions, square));
  if (!model.phonons.empty()) settings.emplace_back("model.phonons", list(model.phonons, phonon));
  if (!model.ground_state) return settings;
  const auto& [total, of_flavor, trial, has_hoppings, chosen] = *model.ground_state;
  if (total || !of_flavor.empty())
    settings.emplace_back("model.particles", total ? text(*total) : list(of_flavor));
  std::vector<std::string> entries(has_hoppings ? 1 : 0, "hoppings");
  std::ranges::transform(trial, std::back_inserter(entries), field);
  if (!entries.empty())
    settings.emplace_back("model.trial", fmt::format("[{}]", fmt::join(entries, ", ")));
  return settings;
}

Settings model_settings(const Config& config) {
  const ModelOptions& model = config.couplings;
  std::map<std::string_view, std::string> shared{
      {"model.t", text(model.t)},
      {"model.t2", text(model.t2)},
      {"model.U", text(model.u)},
      {model.density ? "model.density" : "model.mu", text(model.density.value_or(model.mu))},
      {"model.kinetic", model.exact_kinetic ? "exact" : "checkerboard"}};
  if (model.ground_state) shared.erase("model.mu");
  // The Hubbard model's files from before it had the key lack it.
  if (model.flavors != 2 || model.type->flavors != 2 || !model.type->takes("model.U"))
    shared["model.flavors"] = text(model.flavors);
  if (config.given.type == "bilayer") shared["model.t_perp"] = text(model.t_perp);
  Settings settings{{"model.type", std::string(model.type->name)}};
  for (const std::string_view key : model.type->keys) {
    if (shared.contains(key)) settings.emplace_back(key, shared[key]);
  }
  for (const Coupling& coupling : model.type->couplings) {
    const std::string key(coupling.key);
    settings.emplace_back(
        "model." + key, coupling.is_flag ? text(model.own.at(key) != 0) : text(model.own.at(key)));
  }
  std::ranges::copy(term_settings(config), std::back_inserter(settings));
  return settings;
}

Settings time_settings(TimeGrid time) {
  const auto length = [&](int slices) { return fmt::format("{:.12g}", time.dtau * slices); };
  if (time.is_thermal())
    return {{"time.beta", length(time.ltrot)},
            {"time.dtau", text(time.dtau)},
            {"time.ltrot", text(time.ltrot)}};
  return {{"time.theta", length(time.projection)},
          {"time.window", length(time.window())},
          {"time.dtau", text(time.dtau)}};
}

// YAML reads these words as something else than text, unless they are quoted.
std::string key_text(const std::string& name) {
  static const std::set<std::string> kWords{"null", "true", "false", "yes", "no", "on", "off"};
  std::string lower = name;
  std::ranges::transform(name, lower.begin(), [](unsigned char c) { return std::tolower(c); });
  return kWords.contains(lower) ? yaml_text::quoted(name) : name;
}

// A key that asks for nothing is left out, as in the files from before it existed.
Settings operator_settings(const MeasureOptions& measure) {
  std::set<std::string> names;
  for (const auto& [name, definition] : measure.operators) names.insert(name);
  const auto pair = [](const auto& own) {
    return list(std::array{own.first, own.second}, yaml_text::quoted);
  };
  Settings settings{{"measure.operators", list(names, yaml_text::quoted)},
                    {"measure.correlators", list(measure.correlators, pair)},
                    {"measure.site_resolved", list(measure.site_resolved, yaml_text::quoted)},
                    {"measure.unwrapped", list(measure.unwrapped, yaml_text::quoted)},
                    {"measure.vertex", list(measure.vertex, yaml_text::quoted)},
                    {"measure.mutual_information", list(measure.mutual_information, pair)}};
  std::erase_if(settings, [](const auto& own) { return own.second == "[]"; });
  if (measure.thermodynamics) settings.emplace_back("measure.thermodynamics", "true");
  for (const auto& [name, sites] : measure.regions)
    settings.emplace_back("measure.regions." + yaml_text::quoted(name),
                          list(sites, [](int site) { return text(site + 1); }));
  for (const auto& [name, definition] : measure.operators)
    settings.emplace_back("operators." + key_text(name), definition.text);
  return settings;
}

// Of a choice between two, in the order of their values.
template <class Choice>
const char* name_of(std::optional<Choice> choice, const char* first, const char* second) {
  if (!choice) return "auto";
  return *choice == Choice{} ? first : second;
}

Settings sampler_settings(const Config& config) {
  const SamplerOptions& sampler = config.sampler;
  Settings settings{{"sampler.type", sampler.type},
                    {"sampler.global_moves", text(sampler.global_moves)}};
  const auto [of_u, of_v, uses_symmetry] = sampler.decoupling;
  if (of_u)
    settings.emplace_back("sampler.decouple_U",
                          yaml_text::kChannelsOfU.at(static_cast<int>(*of_u)));
  if (of_v)
    settings.emplace_back("sampler.decouple_V",
                          yaml_text::kChannelsOfV.at(static_cast<int>(*of_v)));
  if (!uses_symmetry) settings.emplace_back("sampler.symmetry", "false");
  if (sampler.type == kLocal) return settings;
  if (sampler.type == kHmc)
    settings.emplace_back("sampler.move_weight",
                          name_of(sampler.move_weight, "determinant", "pseudofermion"));
  settings.insert(settings.end(), {{"sampler.trajectory_length", text(sampler.trajectory_length)},
                                   {"sampler.steps", text(sampler.steps)}});
  if (sampler.type != kHmc) return settings;
  settings.emplace_back("sampler.hasenbusch_mass",
                        sampler.hasenbusch_mass ? text(*sampler.hasenbusch_mass) : "auto");
  if (config.couplings.type->takes("sampler.alpha"))
    settings.emplace_back("sampler.alpha", text(sampler.alpha));
  return settings;
}

Settings run_settings(const RunOptions& run) {
  const auto duration = [](std::optional<double> seconds) {
    return seconds ? text(*seconds) + "s" : "auto";
  };
  std::vector<std::string> targets;
  targets.reserve(run.target_error.size());
  for (const auto& [name, target] : run.target_error) {
    targets.push_back(fmt::format("{}: {}{}", name, target.size, target.in_percent ? "%" : ""));
  }
  Settings settings{{"run.walkers", text(run.walkers)},
                    {"run.warmup", run.automatic_warmup ? "auto" : text(run.warmup)},
                    {"run.sweeps", text(run.sweeps)},
                    {"run.seed", text(run.seed)},
                    {"run.checkpoint_every", duration(run.checkpoint_seconds)},
                    {"run.walltime", duration(run.walltime_seconds)},
                    {"run.target_error", fmt::format("{{{}}}", fmt::join(targets, ", "))},
                    {"run.derived_bins", text(run.derived_bins)},
                    {"run.parity", text(run.parity)}};
  if (run.bins) settings.emplace_back("run.bins", text(run.bins));
  if (run.save_fields > 0) settings.emplace_back("run.save_fields", text(run.save_fields));
  if (!run.fields_from.empty())
    settings.emplace_back("run.fields_from", yaml_text::quoted(run.fields_from));
  if (run.replica)
    settings.emplace_back("run.replica", list(std::array{run.replica->number, run.replica->count}));
  if (!run.start_from.empty())
    settings.emplace_back("run.start_from", yaml_text::quoted(run.start_from));
  return settings;
}

std::string value_in(const Settings& settings, const std::string& key) {
  const auto found = std::ranges::find(settings, key, &Settings::value_type::first);
  return found == settings.end() ? "not set" : found->second;
}

}  // namespace

Settings physics_of(const Config& config) {
  Settings settings = lattice_settings(config);
  std::ranges::copy(model_settings(config), std::back_inserter(settings));
  std::ranges::copy(time_settings(config.time), std::back_inserter(settings));
  return settings;
}

Settings settings_of(const Config& config) {
  Settings settings = physics_of(config);
  std::ranges::copy(sampler_settings(config), std::back_inserter(settings));
  settings.insert(
      settings.end(),
      {{"solver.tolerance", text(config.solver.tolerance)},
       {"solver.force_tolerance", text(config.solver.force_tolerance)},
       {"solver.max_iterations", text(config.solver.max_iterations)},
       {"solver.preconditioner", config.solver.preconditioned ? "auto" : "none"},
       {"solver.precision", name_of(config.solver.mixed, "double", "mixed")},
       {"stabilization.method", name_of(config.stabilization.method, "jacobi_svd", "qr")},
       {"stabilization.interval", text(config.stabilization.interval)}});
  if (const auto every = config.stabilization.keep_every)
    settings.emplace_back("stabilization.keep_every", text(every));
  settings.insert(settings.end(),
                  {{"measure.time_displaced", text(config.measure.time_displaced)},
                   {"measure.groups", list(config.measure.groups)},
                   {"measure.every", text(config.measure.every)},
                   {"measure.estimator", name_of(config.measure.estimator, "exact", "stochastic")},
                   {"measure.noise_vectors", text(config.measure.noise_vectors)}});
  if (config.model.sampler->offers_bridge())
    settings.emplace_back("measure.bridge", text(config.measure.bridge));
  if (config.lattice.crystal && !config.lattice.crystal->periodic())
    settings.emplace_back("measure.wrap_open", text(config.measure.wrap_open.value_or(false)));
  std::ranges::copy(operator_settings(config.measure), std::back_inserter(settings));
  std::ranges::copy(run_settings(config.run), std::back_inserter(settings));
  settings.emplace_back("parallel.time_ranks", text(config.time_ranks));
  return settings;
}

const std::set<std::string>& resumable_keys() {
  static const std::set<std::string> kKeys{
      "parallel.time_ranks",     "solver.max_iterations", "run.sweeps",       "run.walltime",
      "run.checkpoint_every",    "run.target_error",      "run.derived_bins", "run.parity",
      "stabilization.keep_every"};
  return kKeys;
}

// To YAML 1.1, and so to PyYAML, 1e-10 is text and 1.0e-10 a number.
std::string to_yaml(const Settings& settings) {
  const std::string plain = to_text(settings);
  std::string yaml;
  bool in_quotes = false;
  for (std::size_t k = 0; k < plain.size(); ++k) {
    if (!in_quotes && plain[k] == 'e' && k >= 2 && std::isdigit(plain[k - 1]) != 0 &&
        std::string_view(" [-").find(plain[k - 2]) != std::string_view::npos) {
      yaml += ".0";
    }
    yaml += plain[k];
    if (plain[k] == '"') in_quotes = !in_quotes;
    if (plain[k] == '\\') yaml += plain[++k];
  }
  return yaml;
}

std::string to_text(const Settings& settings) {
  std::string yaml;
  std::vector<std::string> open;
  for (const auto& [key, value] : settings) {
    const std::vector<std::string> path = split(key, ".");
    const auto shared = std::ranges::mismatch(open, path).in2 - path.begin();
    for (Index depth = shared; depth < std::ssize(path); ++depth)
      yaml += fmt::format("{:{}}{}:{}\n", "", 2 * depth, path[depth],
                          depth + 1 == std::ssize(path) ? " " + value : "");
    open = path;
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
