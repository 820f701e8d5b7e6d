#include "core/config/config.hpp"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "core/base/error.hpp"
#include "core/config/formulas.hpp"
#include "core/config/lattice_section.hpp"
#include "core/config/sections.hpp"
#include "core/sampler/replica_swaps.hpp"

namespace dqmc {
namespace {

// No stabilization helps once a single slice loses its small scales to rounding.
void check_growth(const Value& time, const Config& config) {
  constexpr double kLargestGrowth = 8;
  if (config.fermions().growth <= kLargestGrowth) return;
  time.fail(fmt::format(
      "dtau = {} is too large for this model: one slice may stretch a vector by e^{:.3g}, and the "
      "limit is e^{}",
      config.time.dtau, config.fermions().growth, kLargestGrowth));
}

void read_sections(const Value& root, Config& config) {
  OperatorBook book = read_physics(root, config);
  read_sampler(root, config);
  check_path_keys(root, config);
  config.make_model();
  check_sampler_keys(root.or_empty("sampler"), config);
  check_growth(root.at("time"), config);
  read_solver(root.or_empty("solver"), config);
  read_stabilization(root.or_empty("stabilization"), config);
  read_measure(root.or_empty("measure"), config);
  read_entropies(root.or_empty("measure"), config);
  if (config.limits.any()) choose_grid_of_limits(root.at("time"), config);
  if (config.limits.any() || config.measure.needs_companions()) {
    config.make_model();
    check_growth(root.at("time"), config);
    if (!config.measure.mutual_information.empty()) std::ignore = config.catalogue();
  }
  read_measured_operators(root.or_empty("measure"), book, config);
  if (!config.couplings.canonical.empty() || !config.couplings.bosons.empty())
    std::ignore = config.catalogue();
  read_run(root.or_empty("run"), config);
  if (config.sampler.has_populations()) read_populations(root, config);
  read_parallel(root.or_empty("parallel"), config);
}

}  // namespace

OperatorBook read_physics(const Value& root, Config& config) {
  read_model(root.at("model"), config);
  read_lattice(root.at("lattice"), root.at("model"), config);
  read_bosons(root.or_empty("bosons"), config);
  OperatorBook book(root.or_empty("operators"), config);
  read_model_terms(root.at("model"), book, config);
  read_time(root.at("time"), config);
  read_ground_state(root.at("model"), book, config);
  return book;
}

void Config::join_ladder(Replica replica) {
  run.replica = replica;
  model.sampler->updates.push_back(std::make_shared<ReplicaSwaps>(replica.number, replica.count));
}

void Config::choose_trial(std::optional<ChosenTrial> trial) {
  if (couplings.ground_state) couplings.ground_state->chosen = std::move(trial);
  make_model();
  if (run.replica) join_ladder(*run.replica);
}

std::vector<Config> Config::steps() const {
  if (!limits.any()) return {*this};
  constexpr std::uint64_t kOddStride = 0xD1B54A32D192ED03;
  std::vector<TimeGrid> grids;
  for (int factor = 1; std::ssize(grids) < limits.main_steps(); factor *= 2)
    grids.push_back({time.dtau / factor, time.ltrot * factor, time.projection * factor});
  if (const int half = time.projection / 2; limits.theta)
    grids.push_back({time.dtau, time.window() + 2 * half, half});
  std::vector<Config> all(grids.size(), *this);
  for (std::size_t k = 0; k < all.size(); ++k) {
    all[k].limits = {};
    all[k].time = grids[k];
    all[k].run.seed = static_cast<std::int64_t>(
        ((static_cast<std::uint64_t>(run.seed) + k * kOddStride) << 1U) >> 1U);
    if (k > 0) all[k].make_model();
  }
  return all;
}

std::vector<StoredField> Config::fields() const {
  std::vector all{model.sampler->stored_field(sampler)};
  for (const Companion& companion : model.companions.list) all.push_back(companion.field());
  return all;
}

Config read_config(const Value& typed, const std::filesystem::path& file) {
  std::vector<std::string_view> sections;
  for (const Key& key : config_keys()) {
    if (sections.empty() || sections.back() != key.section()) sections.push_back(key.section());
  }
  typed.allow_keys(sections);
  Config config;
  config.source = file.string();
  config.folder = file.parent_path();
  const auto parameters = std::make_shared<const Parameters>(typed.or_empty("parameters"));
  const Value root = with_formulas(typed, parameters);
  config.parameters = parameters->values();
  config.unused_parameters = unused_parameters(typed, *parameters);
  try {
    read_sections(root, config);
  } catch (const Refusal& refusal) {
    root.fail_at(refusal.key, refusal.what());
  }
  const Value* output = root.find("output");
  config.output = output != nullptr ? std::filesystem::path(output->text())
                                    : file.filename().replace_extension(".h5");
  return config;
}

Config load_config(const std::filesystem::path& file, const std::vector<std::string>& overrides) {
  return parse_config(read_config_text(file), file.string(), overrides);
}

Config parse_config(const std::string& text, const std::string& source,
                    const std::vector<std::string>& overrides) {
  const Value root = Value::parse(text, source, overrides);
  for (const char* key : {"scan", "tempering"}) {
    if (const Value* own = root.find(key); own != nullptr && !own->is_empty())
      own->fail(
          fmt::format("this command takes one point; add --set {0}= to leave the {0} out", key));
  }
  Config config = read_config(root, source);
  if (config.limits.any())
    root.at("time").fail("this command takes one grid in tau; give dtau, with beta or theta");
  return config;
}

}  // namespace dqmc
